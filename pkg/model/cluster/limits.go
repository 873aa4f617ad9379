package cluster

import (
	"cmp"
	"slices"

	"github.com/allotproject/allot/pkg/text/document"
)

// Limits hold for each user who is no administrator. One that is left out has its default, and -1 is no limit.
type Limits struct {
	// RequestsPerMinute bounds submissions and changes. A minute's worth may come at once.
	RequestsPerMinute int `json:"requests_per_minute,omitempty"`
	// QueriesPerMinute bounds questions, at each service that answers them.
	QueriesPerMinute int `json:"queries_per_minute,omitempty"`
	// QueuedJobs bounds the user's waiting jobs, with each task of an array.
	QueuedJobs int `json:"queued_jobs,omitempty"`
	// QueuedRecords bounds the memory that those take: a job is one record, and an array of any size a few.
	QueuedRecords int `json:"queued_records,omitempty"`
	// SubmittedMiB bounds the size of the user's unfinished submissions, with their commands and environments.
	SubmittedMiB int `json:"submitted_mib,omitempty"`
}

const unlimited = -1

var (
	defaultLimits = Limits{RequestsPerMinute: 30_000, QueriesPerMinute: 60_000, QueuedJobs: 1_000_000, QueuedRecords: 20_000, SubmittedMiB: 256}
	limitNames    = []string{"requests_per_minute", "queries_per_minute", "queued_jobs", "queued_records", "submitted_mib"}
)

// each is parallel to limitNames.
func (l *Limits) each() [5]*int {
	return [...]*int{&l.RequestsPerMinute, &l.QueriesPerMinute, &l.QueuedJobs, &l.QueuedRecords, &l.SubmittedMiB}
}

func (l Limits) merge(other Limits, choose func(own, other int) int) Limits {
	others := other.each()
	for i, own := range l.each() {
		*own = choose(*own, *others[i])
	}
	return l
}

func (l Limits) or(other Limits) Limits {
	return l.merge(other, func(own, other int) int { return cmp.Or(own, other) })
}

// WithoutDefaults lifts those that are left out.
func (l Limits) WithoutDefaults() Limits {
	return l.merge(l, func(own, _ int) int { return cmp.Or(own, unlimited) })
}

// LimitsIn is a team's limits, or else its parents', or else the cluster's, or else the defaults. In these, 0 is no limit.
func (c *Config) LimitsIn(team string) (limits Limits) {
	for t := range c.Lineage(team) {
		limits = limits.or(t.Limits)
	}
	return limits.or(c.Limits).inForce()
}

func (l Limits) inForce() Limits {
	return l.merge(defaultLimits, func(own, usual int) int { return max(0, cmp.Or(own, usual)) })
}

// LimitsOf is the most generous of the limits in the teams that name a user, or the cluster's if none does.
func (c *Config) LimitsOf(user string) Limits {
	if c.IsAdmin(user) {
		return Limits{}
	}
	limits, named := c.Limits.inForce(), false
	for i := range c.Teams {
		if team := &c.Teams[i]; slices.Contains(team.Members, user) || slices.Contains(team.Leads, user) {
			in := c.LimitsIn(team.Name)
			if named {
				in = in.merge(limits, wider)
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
	for i, value := range l.each() {
		if *value < unlimited {
			return document.Invalid(field+"."+limitNames[i], "got %d; want 1 or more, -1 for no limit, or leave it out for the default", *value)
		}
	}
	return nil
}
