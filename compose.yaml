# Each service in its own container, with two nodes of simulated GPUs.
#
#   make .env
#   docker compose up
#   docker compose run --rm cli submit -- sleep 30
name: allot

x-service: &service
  image: allot
  pull_policy: build
  build: {context: ., dockerfile: deploy/Dockerfile}
  init: true
  restart: unless-stopped
  depends_on: [nats]
  environment:
    ALLOT_URL: nats://_services:${ALLOT_SERVICES_PASSWORD:?run "make .env" first}@nats:4222

services:
  nats:
    image: nats:2.15-alpine
    command: [--config, /etc/nats/allot.conf]
    restart: unless-stopped
    ports: ["127.0.0.1:4222:4222"]
    environment:
      ALLOT_ADMIN_PASSWORD: ${ALLOT_ADMIN_PASSWORD:?run "make .env" first}
      ALLOT_SERVICES_PASSWORD: ${ALLOT_SERVICES_PASSWORD:?run "make .env" first}
    volumes: ["./deploy/nats.conf:/etc/nats/allot.conf:ro", "log:/data"]

  admission: {<<: *service, command: [serve, admission]}
  forecaster: {<<: *service, command: [serve, forecaster]}
  solver: {<<: *service, command: [serve, solver]}
  preemption: {<<: *service, command: [serve, preemption]}
  reclamation: {<<: *service, command: [serve, reclamation]}
  chargeback: {<<: *service, command: [serve, chargeback], volumes: ["ledger:/data"]}
  gateway: {<<: *service, command: [serve, gateway, "--http=:8484", --insecure], ports: ["127.0.0.1:8484:8484"]}

  n0:
    <<: *service
    command: [serve, agent, --node=n0, --address=n0, --simulate-gpus=8, --checkpoints=/checkpoints]
    volumes: ["n0:/data", "checkpoints:/checkpoints"]
  n1:
    <<: *service
    command: [serve, agent, --node=n1, --address=n1, --simulate-gpus=8, --checkpoints=/checkpoints]
    volumes: ["n1:/data", "checkpoints:/checkpoints"]

  cli:
    <<: *service
    profiles: [cli]
    restart: "no"
    environment:
      ALLOT_URL: nats://admin:${ALLOT_ADMIN_PASSWORD:?run "make .env" first}@nats:4222

volumes: {log: {}, ledger: {}, n0: {}, n1: {}, checkpoints: {}}
