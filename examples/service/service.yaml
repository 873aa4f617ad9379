# A stand-in for a model server. For vLLM it would be:
#   command: [vllm, serve, MODEL, --tensor-parallel-size=2, "--port={port}"]
#   readiness: /health
#   demand: {source: replicas}
name: chat
command: [python3, -m, http.server, "{port}"]
gpus: 2
readiness: /
min: 1
max: 4
capacity: 20 # what one replica serves of the values published to allot.demand.chat
warm_up: 5s
drain: 5s
