// Package cluster is the cluster file: what an administrator declares, as opposed to what agents find.
package cluster

import (
	"fmt"

	"github.com/shopspring/decimal"

	"github.com/allotproject/allot/internal/document"
)

// Names that exist without any configuration.
const (
	Admin       = "admin"
	DefaultTeam = "default"
)

// MaxConfigBytes keeps a configuration, as JSON, well within one message.
const MaxConfigBytes = 256 << 10

// Config is the cluster file.
type Config struct {
	// Nodes are simulated. Real nodes register themselves.
	Nodes []Node `json:"nodes,omitempty"`
	// Teams share the cluster. With none, the team "default" owns all of it.
	Teams  []Team `json:"teams,omitempty"`
	Prices Prices `json:"prices,omitzero"`
}

// Team is a group of users with a share of the cluster.
type Team struct {
	Name string `json:"name"`
	// Guaranteed is the number of GPUs that the team can count on.
	Guaranteed int `json:"guaranteed,omitempty"`
	// Limit is the most GPUs that the team may hold at once.
	Limit *int `json:"limit,omitempty"`
}

// Prices are per GPU-hour.
type Prices struct {
	Default *decimal.Decimal `json:"default,omitempty"`
}

// AllTeams is Teams, or the default team if none is configured.
func (c *Config) AllTeams() []Team {
	if len(c.Teams) == 0 {
		return []Team{{Name: DefaultTeam, Guaranteed: MaxGPUs}}
	}
	return c.Teams
}

// Team returns nil if there is no such team.
func (c *Config) Team(name string) *Team {
	teams := c.AllTeams()
	for i := range teams {
		if teams[i].Name == name {
			return &teams[i]
		}
	}
	return nil
}

// IsAdmin reports whether a user administers the cluster.
func (c *Config) IsAdmin(user string) bool { return user == Admin }

// Controls reports whether a user may cancel, and look inside, the jobs of owner.
func (c *Config) Controls(user, owner string) bool { return user == owner || c.IsAdmin(user) }

// Validate reports the first mistake in the file.
func (c *Config) Validate() error {
	if err := CheckNodes(c.Nodes); err != nil {
		return err
	}
	seen := map[string]bool{}
	for i, team := range c.Teams {
		field := fmt.Sprintf("teams[%d]", i)
		if err := team.validate(field); err != nil {
			return err
		}
		if seen[team.Name] {
			return document.Invalid(field+".name", "two teams are named %q; rename one", team.Name)
		}
		seen[team.Name] = true
	}
	if price := c.Prices.Default; price != nil && (price.IsNegative() || price.Exponent() > 9 || price.Exponent() < -9) {
		return document.Invalid("prices.default", "want an amount of 0 or more, like 2.50, with at most 9 decimals")
	}
	return nil
}

func (t Team) validate(field string) error {
	if err := CheckName(field+".name", t.Name); err != nil {
		return err
	}
	if t.Guaranteed < 0 || t.Guaranteed > MaxGPUs {
		return document.Invalid(field+".guaranteed", "got %d; want 0 to %d GPUs", t.Guaranteed, MaxGPUs)
	}
	if t.Limit != nil && *t.Limit < t.Guaranteed {
		return document.Invalid(field+".limit", "got %d; want at least the guarantee of %d, or leave it out for no limit", *t.Limit, t.Guaranteed)
	}
	return nil
}
