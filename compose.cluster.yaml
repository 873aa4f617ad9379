# Three NATS servers in place of one. A profile can only add containers, and this also changes those that are there.
#
#   export COMPOSE_FILE=compose.yaml:compose.cluster.yaml
#   docker compose up
#
# It has volumes of its own, since a cluster cannot take over a lone server's store.
name: allot-cluster

x-peer: &peer
  extends: {file: compose.yaml, service: nats}

services:
  init:
    command: ["--server=nats:4222,nats-2:4222,nats-3:4222"]
  nats:
    command: [--config=/secrets/nats-1.conf]
    # No server is healthy alone.
    depends_on: {nats-2: {condition: service_started}, nats-3: {condition: service_started}}
  nats-2:
    <<: *peer
    command: [--config=/secrets/nats-2.conf]
    ports: !reset []
    volumes: ["log-2:/data"]
  nats-3:
    <<: *peer
    command: [--config=/secrets/nats-3.conf]
    ports: !reset []
    volumes: ["log-3:/data"]

volumes:
  log-2:
  log-3:
