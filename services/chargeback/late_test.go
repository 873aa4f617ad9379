package chargeback_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/lab/sim"
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/wire/op"
)

const patient = "scheduling: {node_timeout: 9h}\n"

func TestAnExitThatIsReportedLateEndsTheBillWhenItHappened(t *testing.T) {
	w := newWorld(t, midMonth, oneNode+atTwo+patient)
	w.job("", 8, 1)
	w.CutOff("n0")
	w.run(3 * time.Hour)
	w.Reconnect("n0")
	w.run(time.Hour)
	assert.Equal(t, []string{"8 - 0 = 16"}, w.bills(api.ByJob))
	assert.Equal(t, api.Reconciliation{Capacity: "32", Billed: "8", Credited: "0", Idle: "8", Down: "16"}, w.usage(api.UsageRequest{}).Cluster)
	assert.InDelta(t, 8, w.State().Teams["default"].GPUHours(w.Now()), 1e-9, "the use that fair share goes by")
}

func TestABillBeginsWhenTheCommandDoes(t *testing.T) {
	w := newWorld(t, midMonth, oneNode+atTwo)
	w.CutOff("n0")
	w.job("", 8, 1)
	w.run(3 * time.Second)
	w.Reconnect("n0")
	w.run(2 * time.Hour)
	assert.Equal(t, []string{"8 - 0 = 16"}, w.bills(api.ByJob))
}

func TestALostNodesBillStopsWhenItFellSilent(t *testing.T) {
	w := newWorld(t, midMonth, oneNode+atTwo+"scheduling: {node_timeout: 1h}")
	id := w.job("", 8, 99)
	w.run(time.Hour)
	w.CutOff("n0")
	ask(w, op.Cancel, api.Cancel{Job: id})
	w.run(2 * time.Hour)
	assert.Equal(t, []string{"8 - 0 = 16"}, w.bills(api.ByJob))
	assert.EqualValues(t, "16", w.usage(api.UsageRequest{}).Cluster.Down)
}

func TestAClosedMonthIsRefundedForAnExitThatIsReportedLate(t *testing.T) {
	w := newWorld(t, "2026-01-31 21:00", oneNode+atTwo+patient)
	w.job("", 8, 1)
	w.CutOff("n0")
	w.run(4 * time.Hour)
	ask(w, op.CloseMonth, api.CloseMonth{Month: "2026-01"})
	closed, used := w.statement("2026-01"), w.usage(api.UsageRequest{Month: "2026-01"})
	require.Equal(t, []string{"default usage 24 48.00"}, linesOf(closed))

	w.Reconnect("n0")
	w.run(time.Hour)
	assert.JSONEq(t, encoded(t, closed), encoded(t, w.statement("2026-01")))
	assert.Equal(t, used, w.usage(api.UsageRequest{Month: "2026-01"}))
	assert.Equal(t, []string{"default credit -16 -32.00 2026-01"}, linesOf(w.statement("2026-02")))
}

// resumed is a gang that has saved 2 hours of work on 16 GPUs, and has just been given them again after an hour.
func resumed(t *testing.T, start string) (*world, api.JobID) {
	w := newWorld(t, start, "nodes: [{name: n, count: 2, gpus: 8}]\nteams: [{name: guest}, {name: owner, guaranteed: 16}]\n"+atTwo)
	spec := api.JobSpec{Team: "guest", GPUs: new(16.0), Checkpoint: true, TimeLimit: api.Duration(3 * time.Hour)}
	id := w.submit(spec, sim.Program{Work: 99 * time.Hour, SavesOnNotice: true})
	w.run(2 * time.Hour)
	w.job("owner", 16, 1)
	w.run(time.Hour)
	require.Equal(t, 2*time.Hour, w.State().Running.Find(id).Kept)
	return w, id
}

func (w *world) loseCheckpoint(id api.JobID) {
	for _, node := range w.State().Job(id).Attempt.Nodes() {
		w.inject(&event.CheckpointLost{OnNode: event.OnNode{Node: node}, AttemptID: w.State().Job(id).AttemptID()})
	}
}

func TestALostCheckpointIsCreditedOnceAndItsTimeGivenBack(t *testing.T) {
	w, id := resumed(t, midMonth)
	w.Report("n0", &event.AttemptProgressed{OnNode: event.OnNode{Node: "n0"}, AttemptID: w.State().Job(id).AttemptID(), Permille: 400})
	w.keep()
	w.books.Close()
	w.open()
	w.loseCheckpoint(id)
	job := w.State().Job(id)
	assert.Equal(t, 2*time.Hour, job.Lost)
	assert.Zero(t, job.Permille)

	w.run(9 * time.Hour)
	assert.Equal(t, []string{"80 - 32 = 96", "16 - 0 = 32"}, w.bills(api.ByJob), "it gets its 3 hours anew")
	assert.Equal(t, []string{"guest usage 80 160.00", "guest credit -32 -64.00", "owner usage 16 32.00"}, linesOf(w.statement("")))
	assert.Equal(t, api.Reconciliation{Capacity: "192", Billed: "64", Credited: "32", Idle: "96", Down: "0"}, w.usage(api.UsageRequest{}).Cluster)
	report, err := w.books.Efficiency(w.State(), w.Now(), cluster.Admin, api.ReportRequest{})
	require.NoError(t, err)
	assert.InDelta(t, 32, report.Total.Failed, 1e-9)
}

func TestALostCheckpointOfAClosedMonthIsRefunded(t *testing.T) {
	w, id := resumed(t, "2026-01-31 23:00")
	ask(w, op.CloseMonth, api.CloseMonth{Month: "2026-01"})
	w.loseCheckpoint(id)
	w.run(time.Hour)
	assert.EqualValues(t, "32", w.usage(api.UsageRequest{Month: "2026-01"}).Rows[0].Cost)
	assert.Equal(t, []string{
		"guest usage 32 64.00", "guest credit -16 -32.00", "guest credit -16 -32.00 2026-01", "owner usage 16 32.00",
	}, linesOf(w.statement("2026-02")))
}

func TestABudgetIsRelievedByACredit(t *testing.T) {
	w := newWorld(t, midMonth, budgeted("monthly: 10, stop: true")+"\n"+patient)
	w.job("nlp", 1, 0.1)
	w.CutOff("n0")
	w.run(time.Hour)
	require.True(t, w.usage(api.UsageRequest{}).Budgets[0].Stopped, "it seems to run on")
	next := w.job("nlp", 1, 9)
	w.Reconnect("n0")
	w.run(10 * time.Second)
	assert.True(t, w.runs(next))
	assert.Zero(t, w.usage(api.UsageRequest{}).Budgets[0].Alerted)
}
