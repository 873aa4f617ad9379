nodes: [{name: n, count: 4, gpus: 8}] # simulated; real nodes register themselves
teams:
  - {name: research, leads: [lead1], limit: 28, max_time_limit: 7d}
  - {name: nlp, parent: research, guaranteed: 12, members: [user1, user2], user_limit: 16}
  - {name: vision, parent: research, guaranteed: 8, members: [user3], tiers: [2, 3, 4]}
  - {name: serving, guaranteed: 12, members: [user4], tiers: [1, 3]}
finance: [finance1]
idle: {kinds: [{kind: interactive, after: 1h}]} # other jobs are warned after 2h
prices: {default: 2.50}
