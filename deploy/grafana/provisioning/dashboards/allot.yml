apiVersion: 1
providers:
  - name: allot
    type: file
    options:
      path: /var/lib/grafana/dashboards # where allot.json is
