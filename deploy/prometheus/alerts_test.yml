# promtool test rules alerts_test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a process that stops answering
    interval: 1m
    input_series:
      - {series: 'up{job="allot",instance="a"}', values: 1x4 0x10}
      - {series: 'up{job="other",instance="b"}', values: 0x15}
    alert_rule_test:
      - {alertname: AllotProcessDown, eval_time: 6m}
      - alertname: AllotProcessDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: warning, job: allot, instance: a}
            exp_annotations:
              summary: a does not answer.
              description: Read its log. Jobs go on while a service or an agent is down.

  - name: a service is there while one copy is, and missed once it vanishes
    interval: 1m
    input_series:
      - {series: 'allot_ready{service="solver",instance="a"}', values: 0x30}
      - {series: 'allot_ready{service="solver",instance="b"}', values: 1x9 stale}
    alert_rule_test:
      - {alertname: AllotServiceUnavailable, eval_time: 9m}
      - alertname: AllotServiceUnavailable
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical, service: solver}
            exp_annotations:
              summary: No copy of solver is ready.
              description: Its /readyz says why. Check NATS if every service is affected.

  - name: a service that vanishes without a trace of unreadiness
    interval: 1m
    input_series:
      - {series: 'allot_ready{service="gateway"}', values: 1x9 stale}
    alert_rule_test:
      - {alertname: AllotServiceUnavailable, eval_time: 12m}
      - alertname: AllotServiceUnavailable
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical, service: gateway}
            exp_annotations:
              summary: No copy of gateway is ready.
              description: Its /readyz says why. Check NATS if every service is affected.

  - name: lag that lasts, and not a burst
    interval: 1m
    input_series:
      - {series: 'allot_log_lag_events{service="solver",instance="a"}', values: 0 9000 0x8 100+100x20}
    alert_rule_test:
      - {alertname: AllotLogLag, eval_time: 12m}
      - alertname: AllotLogLag
        eval_time: 22m
        exp_alerts:
          - exp_labels: {severity: warning, service: solver, instance: a}
            exp_annotations:
              summary: solver on a stays behind the log.
              description: It is replaying the log, is short of CPU, or hangs.

  - name: appends that keep failing, and not one that did
    interval: 1m
    input_series:
      - {series: 'allot_append_errors_total{service="admission"}', values: 0 1x19 2+5x20}
    alert_rule_test:
      - {alertname: AllotAppendsFailing, eval_time: 15m}
      - alertname: AllotAppendsFailing
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: critical, service: admission}
            exp_annotations:
              summary: admission cannot append to the log.
              description: Check the NATS server's disk and its JetStream limits.

  - name: rounds that become slow
    interval: 1m
    input_series:
      - {series: 'allot_solve_seconds_bucket{stage="round",le="1"}', values: 0+10x20 200x40}
      - {series: 'allot_solve_seconds_bucket{stage="round",le="30"}', values: 0+10x60}
      - {series: 'allot_solve_seconds_bucket{stage="round",le="+Inf"}', values: 0+10x60}
    alert_rule_test:
      - {alertname: AllotSolverSlow, eval_time: 20m}
      - alertname: AllotSolverSlow
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: One round of the solver in a hundred takes over 5 seconds.
              description: Give the solver more CPU, or shorten the queue.

  - name: lost nodes, counted once by two gateways
    interval: 1m
    input_series:
      - {series: 'allot_nodes{state="lost",instance="a"}', values: 0x4 2x10}
      - {series: 'allot_nodes{state="lost",instance="b"}', values: 0x4 2x10}
      - {series: 'allot_nodes{state="left",instance="a"}', values: 3x15}
    alert_rule_test:
      - {alertname: AllotNodesDown, eval_time: 8m}
      - alertname: AllotNodesDown
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, state: lost}
            exp_annotations:
              summary: 2 node(s) are lost.
              description: allot nodes lists them.

  - name: a fault, and not a cordon
    interval: 1m
    input_series:
      - {series: 'allot_gpus_withheld{model="H100",reason="cordon"}', values: 8x15}
      - {series: 'allot_gpus_withheld{model="H100",reason="fault"}', values: 0x4 1x10}
    alert_rule_test:
      - {alertname: AllotGPUsFaulty, eval_time: 8m}
      - alertname: AllotGPUsFaulty
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, model: H100, reason: fault}
            exp_annotations:
              summary: 1 H100 GPU(s) are withheld as fault.
              description: allot nodes says which, and why.

  - name: a team below its guarantee
    interval: 1m
    input_series:
      - {series: 'allot_team_assurance_ratio{team="nlp"}', values: 0.5x40}
      - {series: 'allot_team_assurance_ratio{team="vision"}', values: 0.9x40}
    alert_rule_test:
      - {alertname: AllotGuaranteeUnmet, eval_time: 20m}
      - alertname: AllotGuaranteeUnmet
        eval_time: 31m
        exp_alerts:
          - exp_labels: {severity: warning, team: nlp}
            exp_annotations:
              summary: Team nlp does not get its guarantee.
              description: Ask allot why about one of its waiting jobs.

  - name: idle GPUs, and not unmeasured ones
    interval: 1m
    input_series:
      - {series: 'allot_gpus_allocated{model="H100"}', values: 8x260}
      - {series: 'allot_gpus_measured{model="H100"}', values: _x130 8x130}
      - {series: 'allot_gpus_productive{model="H100"}', values: _x130 1x130}
    alert_rule_test:
      - {alertname: AllotGPUsUnproductive, eval_time: 125m}
      - alertname: AllotGPUsUnproductive
        eval_time: 255m
        exp_alerts:
          - exp_labels: {severity: info}
            exp_annotations:
              summary: Allocated GPUs are busy less than 30% of the time.
              description: allot report efficiency says where the time goes.

  - name: missing replicas, and not a warm-up
    interval: 1m
    input_series:
      - {series: 'allot_service_replicas_wanted{service="chat"}', values: 3x40}
      - {series: 'allot_service_replicas_ready{service="chat"}', values: 1x9 3x9 1x20}
    alert_rule_test:
      - {alertname: AllotReplicasShort, eval_time: 16m}
      - alertname: AllotReplicasShort
        eval_time: 36m
        exp_alerts:
          - exp_labels: {severity: critical, service: chat}
            exp_annotations:
              summary: Service chat is 2 replica(s) short.
              description: allot service show says why.

  - name: a silent source of demand
    interval: 1m
    input_series:
      - {series: 'allot_service_demand_missing{service="chat"}', values: 0x4 1x10}
    alert_rule_test:
      - {alertname: AllotDemandMissing, eval_time: 8m}
      - alertname: AllotDemandMissing
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, service: chat}
            exp_annotations:
              summary: The demand of service chat is not measured.
              description: Its capacity is held meanwhile. allot service show says what failed.

  - name: a forgotten pause
    interval: 1m
    input_series:
      - {series: 'allot_paused', values: 1x70}
    alert_rule_test:
      - {alertname: AllotSchedulingPaused, eval_time: 50m}
      - alertname: AllotSchedulingPaused
        eval_time: 61m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Scheduling has been paused for an hour.
              description: allot resume ends the pause.
