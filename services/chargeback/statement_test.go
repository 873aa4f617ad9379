package chargeback_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/lab/sim"
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/wire/op"
)

func linesOf(s api.Statement) (lines []string) {
	for _, l := range s.Lines {
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprintln(l.Team, l.Charge, l.GPUHours, l.Cost, l.Corrects, l.Reason)), " "))
	}
	return lines
}

func TestAClosedStatementNeverChanges(t *testing.T) {
	w := newWorld(t, "2026-01-31 22:00", twoTeams+atTwo)
	w.job("guest", 8, 99)
	w.run(3 * time.Hour)
	require.False(t, w.statement("2026-01").Closed)
	ask(w, op.CloseMonth, api.CloseMonth{Month: "2026-01"})
	closed := w.statement("2026-01")
	require.True(t, closed.Closed)
	require.Equal(t, []string{"guest usage 16 32.00"}, linesOf(closed))
	require.Empty(t, w.State().Books.Unissued)

	w.configure(twoTeams + "prices: {rates: [{from: 2026-01-01, price: 7}]}\nbilling: {time_zone: America/New_York, decimals: 3}")
	w.job("owner", 8, 9)
	ask(w, op.Adjust, api.Adjustment{Month: "2026-01", Team: "guest", Amount: "-1.50", Reason: "slow storage"})
	w.run(time.Hour)
	assert.JSONEq(t, encoded(t, closed), encoded(t, w.statement("2026-01")))
	next := w.statement("2026-02")
	assert.True(t, next.From.Equal(closed.To), "the new time zone drops no hour")
	assert.Equal(t, []string{
		"guest usage 8 16.000", "guest credit -8 -16.000", "guest credit -16 -32.000 2026-01", "owner usage 8 56.000",
		"guest adjustment -1.500 2026-01 slow storage",
	}, linesOf(next))
	assert.EqualValues(t, "22.500", next.Total)
}

func refusal[T any](w *world, user string, verb op.Verb, message T) error {
	_, err := sim.Request(w.Cluster, user, verb, message)
	return err
}

func TestClosingAndAdjustingAreChecked(t *testing.T) {
	w := newWorld(t, midMonth, twoTeams)
	december := api.CloseMonth{Month: "2025-12"}
	require.ErrorContains(t, refusal(w, "ada", op.CloseMonth, december), "only an administrator")
	require.ErrorContains(t, refusal(w, "ada", op.Adjust, api.Adjustment{Team: "guest", Amount: "-1", Reason: "r"}), "only an administrator")
	require.ErrorContains(t, refusal(w, cluster.Admin, op.CloseMonth, api.CloseMonth{Month: "2026-01"}), "has not ended")
	ask(w, op.CloseMonth, december)
	require.ErrorContains(t, refusal(w, cluster.Admin, op.CloseMonth, december), "closed already")
	for want, adjustment := range map[string]api.Adjustment{
		"want why it is made": {Team: "guest", Amount: "1"},
		`unknown team "gest"`: {Team: "gest", Amount: "1", Reason: "r"},
		"at most 2 decimals":  {Team: "guest", Amount: "0.001", Reason: "r"},
		"1e999999999":         {Team: "guest", Amount: "1e999999999", Reason: "r"},
		"has not begun":       {Team: "guest", Amount: "1", Reason: "r", Month: "2026-02"},
	} {
		require.ErrorContains(t, refusal(w, cluster.Admin, op.Adjust, adjustment), want)
	}
}

func TestEachLineIsRoundedOnce(t *testing.T) {
	for billing, want := range map[string]json.Number{
		"": "0.12", "rounding: half_up": "0.13", "rounding: up, decimals: 1": "0.2", "rounding: down": "0.12",
		"currency: JPY, rounding: up": "1", "currency: KWD": "0.125",
	} {
		w := newWorld(t, midMonth, oneNode+"prices: {default: 0.125}\nbilling: {"+billing+"}")
		for range 3 {
			w.submit(api.JobSpec{}, sim.Program{Work: 20 * time.Minute})
		}
		w.run(time.Hour)
		assert.Equal(t, want, w.statement("").Total, billing)
	}
}

func TestNobodyBillsOrSeesAnotherTeam(t *testing.T) {
	w := newWorld(t, midMonth, oneNode+atTwo+`
teams:
  - {name: lab, department: research, projects: [llm]}
  - {name: nlp, parent: lab, members: [ada]}
  - {name: ads, department: sales, members: [bob]}`)
	submit := func(user, fields string) error {
		return refusal(w, user, op.Submit, json.RawMessage(`{"command": ["x"], `+fields+`}`))
	}
	require.ErrorContains(t, submit("bob", `"project": "llm"`), "a project of team lab")
	require.ErrorContains(t, submit("ada", `"project": "banners"`), "team nlp may not bill it")
	require.ErrorContains(t, submit("bob", `"team": "nlp", "project": "llm"`), "member")
	require.ErrorContains(t, submit("bob", `"department": "research"`), `unknown field "department"`)
	for user, spec := range map[string]api.JobSpec{
		"ada": {Team: "nlp", Tags: api.Tags{Project: "llm"}},
		"bob": {Tags: api.Tags{Project: "banners", Labels: map[string]string{"department": "research"}}},
	} {
		_, err := w.Submit(user, spec, sim.Program{Work: time.Hour})
		require.NoError(t, err)
	}
	w.run(time.Hour)

	for user, want := range map[string]api.UsageKey{"ada": {Department: "research", Project: "llm"}, "bob": {Department: "sales", Project: "banners"}} {
		usage, err := w.books.Usage(w.State(), w.Now(), user, api.UsageRequest{By: []api.Grouping{api.ByDepartment, api.ByProject}})
		require.NoError(t, err)
		require.Len(t, usage.Rows, 1)
		assert.Equal(t, want, usage.Rows[0].UsageKey)
		statement, err := w.books.Statement(w.State(), w.Now(), user, api.StatementRequest{})
		require.NoError(t, err)
		assert.EqualValues(t, "2.00", statement.Total)
	}
}

func TestLongAnswersComeInPages(t *testing.T) {
	t.Parallel()
	const jobs = 2400
	w := newWorld(t, "2026-01-31 00:00", oneNode+atTwo)
	for i := range jobs {
		w.submit(api.JobSpec{Tags: api.Tags{Project: fmt.Sprintf("%0100d", i)}}, sim.Program{Work: 18 * time.Second})
		w.run(18 * time.Second)
	}
	var ids []api.JobID
	pages, request := 0, api.UsageRequest{By: []api.Grouping{api.ByJob}}
	for ; pages == 0 || request.Start != nil; pages++ {
		page := w.usage(request)
		for _, row := range page.Rows {
			ids = append(ids, row.Job)
		}
		request.Start = page.Next
	}
	assert.Greater(t, pages, 1)
	assert.Len(t, ids, jobs)
	assert.IsIncreasing(t, ids)

	w.run(24 * time.Hour)
	ask(w, op.CloseMonth, api.CloseMonth{Month: "2026-01"})
	first := w.statement("2026-01")
	rest, err := w.books.Statement(w.State(), w.Now(), cluster.Admin, api.StatementRequest{Month: "2026-01", Skip: len(first.Lines)})
	require.NoError(t, err)
	assert.NotEmpty(t, rest.Lines)
	assert.Len(t, append(first.Lines, rest.Lines...), jobs)
	assert.EqualValues(t, "24.00", first.Total)
}
