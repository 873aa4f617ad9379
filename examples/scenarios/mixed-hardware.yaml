# A working day on two kinds of GPU, with most of what a scenario can say.
name: mixed-hardware
step: 1h
horizon: 12h
nodes:
  - {name: h, count: 2, gpus: 8, model: H100, fabric: ib0, cpus: 96, memory_mib: 1048576}
  - {name: l, count: 2, gpus: 4, model: L40S, cpus: 32, memory_mib: 262144}
services:
  - name: chat
    gpus: 2 # for each replica
    models: [H100]
    max_swaps: 1
    priority: 2
    demand: [0, 0, 0, 0, 1, 2, 3, 4, 4, 3, 2, 1]
  - name: embed
    demand: [1, 1, 1, 2, 2, 3, 4, 4, 3, 2, 2, 1]
jobs:
  - {name: pretrain, gpus: 16, models: [H100], duration: 4h, priority: 8}
  - {name: finetune, gpus: 8, models: [H100], duration: 5h, arrival: 2h, priority: 6}
  - {name: retrain, gpus: 4, duration: 3h, deadline: 4h, priority: 10}
  - {name: tokenize, gpus: 1, cpus: 28, memory_mib: 200000, duration: 4h, priority: 3}
  - {name: evaluate, kind: batch-inference, gpus: 2, cpus: 16, duration: 150m, arrival: 5h, priority: 5}
  - {name: quantize, kind: quantization, gpus: 2, duration: 2h, arrival: 6h, priority: 4}
  - {name: sweep, gpus: 4, duration: 6h}
  - {name: too-wide, gpus: 24, duration: 1h} # a job never spans two models
