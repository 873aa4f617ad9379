nodes: [{name: n, count: 4, gpus: 8}]
teams:
  - {name: default, guaranteed: 4} # the demo leaves this one to you
  - {name: nlp, guaranteed: 12, department: research, budgets: [{monthly: 50, alert_percent: [50, 80]}]}
  - {name: vision, guaranteed: 8, department: research}
  - {name: speech, guaranteed: 2, limit: 6, department: product}
  - {name: serving, guaranteed: 6, department: product, tiers: [1, 3]}
prices:
  default: 2.50
  rates: [{tier: 4, price: 1}]
  borrowed_discount_percent: 30
objectives:
  - {kind: interactive, wait: 10s, percent: 99}
  - {tier: 4, wait: 5m}
  - {wait: 1m, percent: 90}
