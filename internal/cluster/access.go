package cluster

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/allotproject/allot/internal/document"
)

// IsAdmin reports whether a user administers the cluster.
func (c *Config) IsAdmin(user string) bool { return user == Admin || slices.Contains(c.Admins, user) }

// IsFinance reports whether a user reads every team's charges, and does nothing else.
func (c *Config) IsFinance(user string) bool { return slices.Contains(c.Finance, user) }

// Leads reports whether a user leads a team or one of its parents.
func (c *Config) Leads(user, team string) bool {
	for t := range c.Lineage(team) {
		if slices.Contains(t.Leads, user) {
			return true
		}
	}
	return false
}

// Led lists the teams that a user leads, children included.
func (c *Config) Led(user string) (teams []string) {
	for _, team := range c.Teams {
		if slices.Contains(team.Leads, user) || slices.Contains(teams, team.Parent) {
			teams = append(teams, team.Name)
		}
	}
	return teams
}

// Controls reports whether a user may do anything with the jobs of owner, entering them included.
func (c *Config) Controls(user, owner string) bool {
	return user == owner && !c.IsFinance(user) || c.IsAdmin(user)
}

// Oversees reports whether a user may cancel and change a job, and read its command and output.
func (c *Config) Oversees(user, owner, team string) bool {
	return c.Controls(user, owner) || c.Leads(user, team)
}

// Users lists everyone whom the file names, and admin.
func (c *Config) Users() []string {
	users := slices.Concat([]string{Admin}, c.Admins, c.Finance)
	for _, team := range c.Teams {
		users = append(append(users, team.Members...), team.Leads...)
	}
	slices.Sort(users)
	return slices.Compact(users)
}

func (c *Config) checkFinance() error {
	for i, user := range c.Finance {
		named := func(t Team) bool { return slices.Contains(t.Members, user) || slices.Contains(t.Leads, user) }
		if c.IsAdmin(user) || slices.ContainsFunc(c.Teams, named) {
			return document.Invalid(fmt.Sprintf("finance[%d]", i), "%s is also an administrator or in a team, but finance may only read; give each role a name of its own", user)
		}
	}
	return checkUsers("finance", c.Finance)
}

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
