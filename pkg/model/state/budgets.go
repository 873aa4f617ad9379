package state

import (
	"iter"
	"time"

	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/model/event"
)

// Alert is the one that stands for a team's budget, or nil. An alert about another amount or month does not.
func (s *State) Alert(team string, budget *cluster.Budget, now time.Time) *event.Alert {
	return find(s.Books.Alerts, func(a *event.Alert) bool {
		return a.Team == team && a.Project == budget.Project && now.Before(a.Until) && a.Monthly.GreaterThanOrEqual(budget.Monthly)
	})
}

// Alerts yields those that stand for the budgets that cover a team's work on a project, and whether each stops it.
func (s *State) Alerts(team, project string, now time.Time) iter.Seq2[*event.Alert, bool] {
	return func(yield func(*event.Alert, bool) bool) {
		for t := range s.Config.Lineage(team) {
			for i, budget := range t.Budgets {
				alert := s.Alert(t.Name, &t.Budgets[i], now)
				if alert != nil && (budget.Project == "" || budget.Project == project) && !yield(alert, budget.Stop && alert.UsedUp()) {
					return
				}
			}
		}
	}
}

// Stopped says which budget keeps a job from starting, or nothing if none does.
// A job that has run before may resume, or a preemption would stop running work after all.
func (s *State) Stopped(job *Job) string {
	if len(s.Books.Alerts) == 0 || job.Replica != nil || job.Attempts > 0 || job.GPUs == 0 {
		return ""
	}
	for alert, stops := range s.Alerts(job.Team, job.Project, s.Time) {
		if stops {
			return alert.Describe() + "; new jobs wait for the next month or a higher budget"
		}
	}
	return ""
}
