package chargeback_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/lab/sim"
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
)

// budgeted costs 1 a GPU-minute.
func budgeted(budget string) string {
	return oneNode + "prices: {default: 60}\nteams: [{name: lab, budgets: [{" + budget + "}]}, {name: nlp, parent: lab}, {name: other}]"
}

func (w *world) runs(id api.JobID) bool { return w.State().Running.Find(id) != nil }

func TestABudgetAlertsOnceAtEachThreshold(t *testing.T) {
	w := newWorld(t, midMonth, budgeted("monthly: 10, alert_percent: [50, 150]"))
	var alerts []string
	w.OnEvent = func(e event.Event) {
		if alert, ok := e.(*event.BudgetAlerted); ok {
			alerts = append(alerts, fmt.Sprint(alert.Percent, "% at ", alert.Time.Format("15:04")))
		}
	}
	w.job("nlp", 1, 9)
	w.job("other", 1, 9)
	w.run(12 * time.Minute)
	w.books.Close()
	w.open()
	w.run(12 * time.Minute)
	assert.Equal(t, []string{"50% at 00:05", "100% at 00:10", "150% at 00:15"}, alerts)
	assert.Equal(t, []api.BudgetStatus{{Team: "lab", Monthly: "10", Spent: "24", Alerted: 150}}, w.usage(api.UsageRequest{}).Budgets)
	assert.True(t, w.runs(w.job("nlp", 1, 9)), "it only warns")
}

func TestASpentBudgetStopsNewWork(t *testing.T) {
	for name, lift := range map[string]func(*world){
		"until it is raised":   func(w *world) { w.configure(budgeted("monthly: 100, project: llm, stop: true")) },
		"until the month ends": func(w *world) { w.runUntil(at("2026-02-01 00:01")) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "2026-01-31 23:40", budgeted("monthly: 10, project: llm, stop: true"))
			spec, long := api.JobSpec{Team: "nlp", Tags: api.Tags{Project: "llm"}}, sim.Program{Work: time.Hour}
			first := w.submit(spec, long)
			w.run(11 * time.Minute)
			second := w.submit(spec, long)
			w.run(2 * time.Minute)
			require.False(t, w.runs(second))
			assert.Equal(t, api.WaitBudget, w.State().Job(second).WaitReason)
			assert.Contains(t, w.State().Stopped(w.State().Job(second)), `project "llm" of team lab has spent 100% of its budget of 10 USD for 2026-01`)
			assert.True(t, w.runs(first))
			assert.True(t, w.runs(w.job("nlp", 1, 1)), "of no project")

			lift(w)
			assert.True(t, w.runs(second))
		})
	}
}
