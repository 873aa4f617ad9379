package cluster

import (
	"cmp"
	"slices"

	"github.com/allotproject/allot/internal/document"
)

// Limits hold for each user who is no administrator. One that is left out is no limit.
type Limits struct {
	// RequestsPerMinute bounds submissions and changes. A minute's worth may come at once.
	RequestsPerMinute int `json:"requests_per_minute,omitempty"`
	// QueriesPerMinute bounds questions, at each service that answers them.
	QueriesPerMinute int `json:"queries_per_minute,omitempty"`
	// QueuedJobs bounds the user's waiting jobs, with each task of an array.
	QueuedJobs int `json:"queued_jobs,omitempty"`
}

// LimitsIn is a team's limits, or else its parents', or else the cluster's.
func (c *Config) LimitsIn(team string) (limits Limits) {
	for t := range c.Lineage(team) {
		limits = limits.or(t.Limits)
	}
	return limits.or(c.Limits)
}

func (l Limits) or(other Limits) Limits {
	return Limits{cmp.Or(l.RequestsPerMinute, other.RequestsPerMinute), cmp.Or(l.QueriesPerMinute, other.QueriesPerMinute), cmp.Or(l.QueuedJobs, other.QueuedJobs)}
}

// LimitsOf is the most generous of the limits in the teams that name a user, or the cluster's if none does.
func (c *Config) LimitsOf(user string) Limits {
	if c.IsAdmin(user) {
		return Limits{}
	}
	limits, named := c.Limits, false
	for i := range c.Teams {
		if team := &c.Teams[i]; slices.Contains(team.Members, user) || slices.Contains(team.Leads, user) {
			in := c.LimitsIn(team.Name)
			if named {
				in = Limits{wider(in.RequestsPerMinute, limits.RequestsPerMinute), wider(in.QueriesPerMinute, limits.QueriesPerMinute), wider(in.QueuedJobs, limits.QueuedJobs)}
			}
			limits, named = in, true
		}
	}
	return limits
}

func wider(a, b int) int {
	if a == 0 || b == 0 {
		return 0
	}
	return max(a, b)
}

func (l Limits) check(field string) error {
	check := func(name string, value int) error {
		if value < 0 {
			return document.Invalid(field+"."+name, "got %d; want 1 or more, or leave it out for no limit", value)
		}
		return nil
	}
	return cmp.Or(check("requests_per_minute", l.RequestsPerMinute), check("queries_per_minute", l.QueriesPerMinute), check("queued_jobs", l.QueuedJobs))
}
