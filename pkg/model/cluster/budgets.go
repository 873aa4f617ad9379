package cluster

import (
	"cmp"
	"fmt"
	"net/mail"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/allotproject/allot/pkg/text/document"
)

const (
	maxLabelLength = 200
	maxBudgets     = 1000
)

// TeamBilling is the part of a team that chargeback reads.
type TeamBilling struct {
	Department string `json:"department,omitempty"`
	// Projects are those that its jobs may name. The default is any that no other team lists.
	Projects []string `json:"projects,omitempty"`
	// Budgets are not inherited: each covers the team together with its children.
	Budgets []Budget `json:"budgets,omitempty"`
}

// Budget is what a team, or one of its projects, means to spend in a month.
type Budget struct {
	Project string          `json:"project,omitempty"`
	Monthly decimal.Decimal `json:"monthly"`
	// AlertPercent are the thresholds at which to alert, beside 100. The default is 80.
	AlertPercent []int `json:"alert_percent,omitempty"`
	// Stop keeps new jobs waiting once it is spent.
	Stop bool `json:"stop,omitempty"`
	// Channel, the name of a webhook, and Email are told of its alerts.
	Channel string `json:"channel,omitempty"`
	Email   string `json:"email,omitempty"`
}

// Passed is the highest threshold that an amount reaches, or zero.
func (b *Budget) Passed(spent decimal.Decimal) (percent int) {
	thresholds := b.AlertPercent
	if len(thresholds) == 0 {
		thresholds = []int{80}
	}
	for _, threshold := range append(slices.Clip(thresholds), 100) {
		if spent.Shift(2).GreaterThanOrEqual(b.Monthly.Mul(decimal.NewFromInt(int64(threshold)))) {
			percent = max(percent, threshold)
		}
	}
	return percent
}

// Budget is nil unless the team has one of its own for that project, or with no project for all its work.
func (c *Config) Budget(team, project string) *Budget {
	if t := c.Team(team); t != nil {
		if i := slices.IndexFunc(t.Budgets, func(b Budget) bool { return b.Project == project }); i >= 0 {
			return &t.Budgets[i]
		}
	}
	return nil
}

// Department is the team's own, or that of its nearest parent with one.
func (c *Config) Department(team string) string {
	for t := range c.Lineage(team) {
		if t.Department != "" {
			return t.Department
		}
	}
	return ""
}

// CheckProject refuses a project that a team may not bill.
func (c *Config) CheckProject(field, team, project string) error {
	if project == "" {
		return nil
	}
	for t := range c.Lineage(team) {
		if slices.Contains(t.Projects, project) {
			return nil
		}
		if len(t.Projects) > 0 {
			return document.Invalid(field, "team %s may not bill it: %s", team, document.Unknown("project", project, t.Projects))
		}
	}
	for _, other := range c.Teams {
		if slices.Contains(other.Projects, project) {
			return document.Invalid(field, "team %s may not bill %q, which is a project of team %s", team, project, other.Name)
		}
	}
	return nil
}

func (c *Config) checkTeamBilling() (err error) {
	budgets := 0
	for i, team := range c.Teams {
		field := fmt.Sprintf("teams[%d]", i)
		switch budgets += len(team.Budgets); {
		case len(team.Department) > maxLabelLength:
			return document.Invalid(field+".department", "longer than %d bytes; shorten it", maxLabelLength)
		case slices.ContainsFunc(team.Projects, func(p string) bool { return p == "" || len(p) > maxLabelLength }):
			return document.Invalid(field+".projects", "want names of 1 to %d bytes", maxLabelLength)
		case budgets > maxBudgets:
			return document.Invalid(field+".budgets", "the teams have more than the limit of %d in all", maxBudgets)
		}
		for j := range team.Budgets {
			err = cmp.Or(err, c.checkBudget(fmt.Sprintf("%s.budgets[%d]", field, j), team, j))
		}
	}
	return err
}

func (c *Config) checkBudget(field string, team Team, i int) error {
	b, smtp := team.Budgets[i], c.Notifications.SMTP
	switch address, badAddress := mail.ParseAddress(b.Email); {
	case !b.Monthly.IsPositive():
		return document.Invalid(field+".monthly", "want an amount above 0, like 5000")
	case len(b.Project) > maxLabelLength:
		return document.Invalid(field+".project", "longer than %d bytes; shorten it", maxLabelLength)
	case slices.ContainsFunc(team.Budgets[:i], func(other Budget) bool { return other.Project == b.Project }):
		return document.Invalid(field, "an earlier budget covers the same work; keep one, or give each a project")
	case slices.ContainsFunc(b.AlertPercent, func(p int) bool { return p < 1 || p > 1000 }):
		return document.Invalid(field+".alert_percent", "got %v; want percentages from 1 to 1000", b.AlertPercent)
	case b.Channel != "" && !slices.Contains(c.Notifications.Channels(), b.Channel):
		return document.Invalid(field+".channel", "%s", document.Unknown("channel", b.Channel, c.Notifications.Channels()))
	case b.Email == "":
	case badAddress != nil || address.Address != b.Email:
		return document.Invalid(field+".email", "got %.80q; want one address, like finance@example.org", b.Email)
	case smtp == nil || !smtp.Serves(b.Email):
		return document.Invalid(field+".email", "notifications.smtp is not set, or does not list that domain")
	}
	return cmp.Or(CheckAmount(field+".monthly", &b.Monthly), c.CheckProject(field+".project", team.Name, b.Project))
}
