package chargeback

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/runner"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/services/chargeback/ledger"
)

// budgetCheck is how often spending is compared with the budgets. A change of configuration has it done at once.
const budgetCheck = 5 * time.Second

// spending is what has gone from a budget this month.
type spending struct {
	team string
	*cluster.Budget
	spent decimal.Decimal
}

// spendings counts each team's costs against its own budgets and its parents'.
func (b *Books) spendings(s *state.State, present time.Time) (all []spending, err error) {
	totals := map[*cluster.Budget]*ledger.Total{}
	for _, team := range s.Config.Teams {
		for i := range team.Budgets {
			all, totals[&team.Budgets[i]] = append(all, spending{team: team.Name, Budget: &team.Budgets[i]}), &ledger.Total{}
		}
	}
	if len(all) == 0 {
		return nil, nil
	}
	sums, err := b.sum(s, ledger.Between(s.PeriodAt(present).From, present))
	for account, amounts := range sums {
		for team := range s.Config.Lineage(account.Team) {
			for i, budget := range team.Budgets {
				if budget.Project == "" || budget.Project == account.Project {
					totals[&team.Budgets[i]].Add(account, amounts)
				}
			}
		}
	}
	for i := range all {
		all[i].spent = totals[all[i].Budget].Cost()
	}
	return all, err
}

func (b *Books) watchBudgets(d *runner.Decision, s *state.State, now time.Time) {
	if len(s.Books.Alerts) == 0 && !slices.ContainsFunc(s.Config.Teams, func(t cluster.Team) bool { return len(t.Budgets) > 0 }) {
		return
	}
	if b.checkedShape == s.Shape && !d.Due(b.checked.Add(budgetCheck), now) {
		return
	}
	present := b.present(now)
	period := s.PeriodAt(present)
	if slices.ContainsFunc(s.Books.Alerts, func(a event.Alert) bool { return a.Month != period.Month }) {
		d.Add(&event.BudgetsRenewed{Month: period.Month})
		return
	}
	all, err := b.spendings(s, present)
	if err != nil { // the service starts over
		return
	}
	for _, budget := range all {
		alert := event.Alert{
			Month: period.Month, Until: period.To.UTC(), Team: budget.team, Project: budget.Project, Percent: budget.Passed(budget.spent),
			Monthly: budget.Monthly, Spent: cluster.Round(budget.spent, period), Currency: period.Currency,
		}
		switch last := cmp.Or(s.Alert(budget.team, budget.Budget, present), &event.Alert{}); {
		case alert.Percent > last.Percent:
			d.Add(&event.BudgetAlerted{Alert: alert})
		case alert.Percent < last.Percent:
			d.Add(&event.BudgetRelieved{Alert: alert})
		}
	}
	if len(d.Events) == 0 {
		b.checked, b.checkedShape = now, s.Shape
		d.WakeBy(now.Add(budgetCheck))
	}
}

// budgetsSeen are those of a user's teams.
func (b *Books) budgetsSeen(s *state.State, present time.Time, sees func(team, owner string) bool) (seen []api.BudgetStatus, err error) {
	all, err := b.spendings(s, present)
	for _, budget := range all {
		status := api.BudgetStatus{
			Team: budget.team, Project: budget.Project, Monthly: json.Number(budget.Monthly.String()), Spent: json.Number(budget.spent.String()),
		}
		if alert := s.Alert(budget.team, budget.Budget, present); alert != nil {
			status.Alerted, status.Stopped = alert.Percent, budget.Stop && alert.UsedUp()
		}
		if sees(budget.team, "") {
			seen = append(seen, status)
		}
	}
	return seen, err
}
