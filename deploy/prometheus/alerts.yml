# Each expression is a query and then a threshold. "max" and "sum" make one figure of a service's copies.
groups:
  - name: allot
    rules:
      - alert: AllotProcessDown
        expr: up{job="allot"} < 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer."
          description: Read its log. Jobs go on while a service or an agent is down.
      - alert: AllotServiceUnavailable
        expr: (max by (service) (allot_ready) or 0 * max by (service) (max_over_time(allot_ready[1d]))) < 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No copy of {{ $labels.service }} is ready."
          description: Its /readyz says why. Check NATS if every service is affected.
      - alert: AllotLogLag
        expr: min_over_time(allot_log_lag_events[5m]) > 50
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.service }} on {{ $labels.instance }} stays behind the log."
          description: It is replaying the log, is short of CPU, or hangs.
      - alert: AllotAppendsFailing
        expr: sum by (service) (rate(allot_append_errors_total[5m])) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.service }} cannot append to the log."
          description: Check the NATS server's disk and its JetStream limits.
      - alert: AllotSolverSlow
        expr: histogram_quantile(0.99, sum by (le) (rate(allot_solve_seconds_bucket{stage="round"}[10m]))) > 5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "One round of the solver in a hundred takes over 5 seconds."
          description: Give the solver more CPU, or shorten the queue.
      - alert: AllotNodesDown
        expr: max by (state) (allot_nodes{state=~"unreachable|lost"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} node(s) are {{ $labels.state }}."
          description: allot nodes lists them.
      - alert: AllotGPUsFaulty
        expr: max by (model, reason) (allot_gpus_withheld{reason=~"fault|stuck"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} {{ $labels.model }} GPU(s) are withheld as {{ $labels.reason }}."
          description: allot nodes says which, and why.
      - alert: AllotGuaranteeUnmet
        expr: max by (team) (allot_team_assurance_ratio) < 0.8
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Team {{ $labels.team }} does not get its guarantee."
          description: Ask allot why about one of its waiting jobs.
      - alert: AllotGPUsUnproductive
        expr: sum(max by (model) (allot_gpus_productive)) / sum(max by (model) (allot_gpus_measured)) < 0.3
        for: 2h
        labels: {severity: info}
        annotations:
          summary: "Allocated GPUs are busy less than 30% of the time."
          description: allot report efficiency says where the time goes.
      - alert: AllotReplicasShort
        expr: max by (service) (allot_service_replicas_wanted - allot_service_replicas_ready) > 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "Service {{ $labels.service }} is {{ $value }} replica(s) short."
          description: allot service show says why.
      - alert: AllotDemandMissing
        expr: max by (service) (allot_service_demand_missing) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The demand of service {{ $labels.service }} is not measured."
          description: Its capacity is held meanwhile. allot service show says what failed.
      - alert: AllotSchedulingPaused
        expr: max(allot_paused) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Scheduling has been paused for an hour."
          description: allot resume ends the pause.
