# Scrapes the containers of compose.yaml.
global:
  scrape_interval: 15s
  evaluation_interval: 30s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: allot
    authorization: {credentials_file: /secrets/token} # the monitor's, from "allot init"
    static_configs:
      # With the profile "gpu", add gpu0.
      - targets:
          - admission:8484
          - forecaster:8484
          - solver:8484
          - preemption:8484
          - reclamation:8484
          - chargeback:8484
          - gateway:8484
          - n0:8484
          - n1:8484
