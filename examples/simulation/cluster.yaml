# A made-up cluster for trace.csv, whose jobs are made up too.
nodes:
  - {name: n, count: 8, gpus: 8}
teams:
  - {name: language, guaranteed: 32}
  - {name: vision, guaranteed: 16}
  - {name: speech, guaranteed: 8, limit: 24}
  - {name: robotics, guaranteed: 8}
