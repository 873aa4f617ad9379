# A first cluster file, for "allot config apply". Without teams, all users share the team "default".

# For each user who is no administrator. A team may set its own.
limits: {requests_per_minute: 600, queries_per_minute: 6000, queued_jobs: 10000}

# admins: [ada]
# finance: [books]
# teams:
#   - {name: nlp, guaranteed: 16, leads: [alice], members: [bob]}
