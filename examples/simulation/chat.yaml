# A made-up service for chat-traffic.csv, whose requests a second are made up too.
name: chat
team: language
command: [vllm, serve, MODEL, --tensor-parallel-size=2, "--port={port}"]
gpus: 2
max: 12
capacity: 20
warm_up: 4m
