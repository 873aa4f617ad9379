# A first cluster file, for "allot config apply". Without teams, all users share the team "default".

# Each user who is no administrator has limits, whose defaults are above ordinary use. A team may set its own.
# limits: {requests_per_minute: 600, queued_jobs: 10000}

# admins: [ada]
# finance: [books]
# teams:
#   - {name: nlp, guaranteed: 16, leads: [alice], members: [bob]}
