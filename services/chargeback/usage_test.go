package chargeback_test

import (
	"encoding/json"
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

const (
	oneNode  = "nodes: [{name: n0, gpus: 8}]\n"
	twoTeams = oneNode + "teams: [{name: guest}, {name: owner, guaranteed: 8}]\n"
	atTwo    = "prices: {default: 2}\n"
	midMonth = "2026-01-10 00:00"
)

func TestAJobIsDividedBetweenMonths(t *testing.T) {
	w := newWorld(t, "2026-01-31 22:00", oneNode)
	w.job("", 8, 4)
	w.run(24 * time.Hour)
	for _, month := range []api.Month{"2026-01", "2026-02"} {
		assert.EqualValues(t, "16", w.usage(api.UsageRequest{Month: month}).Rows[0].GPUHours, month)
	}
}

func TestADayIsAsLongAsTheClocksMakeIt(t *testing.T) {
	w := newWorld(t, "2026-03-28 00:00", oneNode+"billing: {time_zone: Europe/Berlin}")
	w.job("", 1, 300*24)
	w.runUntil(at("2026-10-27 00:00"))
	assert.EqualValues(t, "23", w.usage(api.UsageRequest{From: "2026-03-29", To: "2026-03-30"}).Rows[0].GPUHours)
	assert.EqualValues(t, "25", w.usage(api.UsageRequest{From: "2026-10-25", To: "2026-10-26"}).Rows[0].GPUHours)
}

func TestAPeriodMayCountBackFromNow(t *testing.T) {
	w := newWorld(t, midMonth, oneNode)
	w.job("", 1, 30*24)
	w.run(10 * 24 * time.Hour)
	assert.EqualValues(t, "168", w.usage(api.UsageRequest{From: "-7d"}).Rows[0].GPUHours)
	assert.EqualValues(t, "6", w.usage(api.UsageRequest{From: "-1d", To: "-18h"}).Rows[0].GPUHours)
}

func TestPricesGoByModelTierAndDate(t *testing.T) {
	w := newWorld(t, "2026-01-14 20:00", `
nodes: [{name: a, gpus: 1, model: A100}, {name: h, gpus: 2, model: H100}]
billing: {time_zone: Europe/Berlin}
prices:
  default: 1
  rates: [{model: H100, price: 4}, {model: H100, from: 2026-01-15, price: 5}, {model: H100, tier: 2, price: 10}, {tier: 4, price: 0}]
`)
	work := sim.Program{Work: 10 * time.Hour}
	w.submit(api.JobSpec{GPUModels: []string{"A100"}}, work)
	w.submit(api.JobSpec{GPUModels: []string{"H100"}}, work)
	w.submit(api.JobSpec{GPUModels: []string{"H100"}, Tier: new(api.Critical)}, work)
	w.run(4 * time.Hour)
	assert.Equal(t, []string{"4 - 0 = 4", "4 - 0 = 17", "4 - 0 = 40"}, w.bills(api.ByJob))
	assert.Equal(t, []string{"4 - 0 = 4", "8 - 0 = 57"}, w.bills(api.ByModel))
	assert.Equal(t, []string{"4 - 0 = 40", "8 - 0 = 21"}, w.bills(api.ByTier))

	w.configure("prices: {rates: [{from: 2026-01-01, price: 100}]}")
	w.run(time.Hour)
	assert.Equal(t, "5 - 0 = 104", w.bills(api.ByJob)[0], "a new price leaves the past alone")
}

func TestBorrowedTimeIsDiscountedWhileItLasts(t *testing.T) {
	w := newWorld(t, midMonth, oneNode+"teams: [{name: a, guaranteed: 4}]\nprices: {default: 2, borrowed_discount_percent: 25}")
	w.job("a", 4, 1)
	w.job("a", 4, 3)
	w.run(5 * time.Hour)
	assert.Equal(t, []string{"4 - 0 = 8", "12 - 0 = 22"}, w.bills(api.ByJob))
	assert.EqualValues(t, "4", w.usage(api.UsageRequest{}).Rows[0].Borrowed)
	assert.EqualValues(t, "0", w.usage(api.UsageRequest{From: "2026-01-10T01:00"}).Rows[0].Borrowed)
}

func TestAnIdlePromiseIsCharged(t *testing.T) {
	w := newWorld(t, midMonth, oneNode+`
teams: [{name: lab, guaranteed: 5}, {name: nlp, parent: lab, guaranteed: 4}, {name: visitor}]
prices: {default: 2, idle_guarantee: 0.5, idle_reservation: 1}`)
	ask(w, op.Grant, api.Grant{Team: "visitor", GPUs: 2, Reserved: true, From: w.Now().Add(time.Hour), Until: w.Now().Add(4 * time.Hour)})
	id := w.submit(api.JobSpec{Team: "nlp", GPUs: new(3.0), Grace: new(api.Duration(time.Hour))}, sim.Program{Work: 9 * time.Hour, StopDelay: time.Hour})
	w.run(time.Hour)
	ask(w, op.Cancel, api.Cancel{Job: id})
	w.run(9 * time.Hour)
	// The parent has 1 GPU idle for 10 hours, its child 1 for 2 and 4 for 8, and the visitor 2 for 3.
	assert.Equal(t, []string{"0 - 0 = 5", "6 - 0 = 29", "0 - 0 = 6"}, w.bills(api.ByTeam))
	assert.EqualValues(t, "74", w.usage(api.UsageRequest{}).Cluster.Idle)
}

func TestLostWorkIsCredited(t *testing.T) {
	preempt := func(w *world) { w.job("owner", 8, 9) }
	for name, tc := range map[string]struct {
		checkpoint bool
		program    sim.Program
		end        func(*world)
		want       string
	}{
		"preempted":                {end: preempt, want: "20 - 20 = 0"},
		"preempted after it saved": {program: sim.Program{SavesEvery: time.Hour}, end: preempt, want: "20 - 4 = 32"},
		"it saves on notice":       {checkpoint: true, end: preempt, want: "20 - 0 = 40"},
		"a faulty GPU":             {end: func(w *world) { w.setFault(cluster.Node{Name: "n0", GPUs: 8}, true) }, want: "20 - 20 = 0"},
		"drained":                  {end: func(w *world) { ask(w, op.Cordon, api.Cordon{Action: api.ActionDrain, Node: "n0"}) }, want: "20 - 20 = 0"},
		"cancelled":                {end: func(w *world) { ask(w, op.Cancel, api.Cancel{Job: 1}) }, want: "20 - 0 = 40"},
		"stopped as idle":          {end: func(w *world) { w.stopAsIdle(1) }, want: "20 - 0 = 40"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, midMonth, twoTeams+atTwo)
			tc.program.Work = 99 * time.Hour
			w.submit(api.JobSpec{Team: "guest", GPUs: new(8.0), Checkpoint: tc.checkpoint}, tc.program)
			w.run(150 * time.Minute)
			tc.end(w)
			w.run(time.Hour)
			assert.Equal(t, tc.want, w.bills(api.ByJob)[0])
		})
	}
}

func TestTheLastOfTooManyFaultsIsCreditedToo(t *testing.T) {
	w, node := newWorld(t, midMonth, oneNode+atTwo+"scheduling: {keep_failing_nodes: true}"), cluster.Node{Name: "n0", GPUs: 8}
	id := w.job("", 8, 99)
	for w.State().Job(id) != nil {
		w.run(time.Hour)
		w.setFault(node, true)
		w.run(time.Hour)
		w.setFault(node, false)
	}
	assert.Equal(t, []string{"40 - 40 = 0"}, w.bills(api.ByJob))
}

func TestAServicePaysForItsReplicas(t *testing.T) {
	w := newWorld(t, midMonth, oneNode+atTwo)
	spec := api.ServiceSpec{Name: "chat", Min: new(2), Max: 2, Replica: api.Replica{Command: []string{"serve"}}}
	require.NoError(t, w.Serve(cluster.Admin, spec, sim.Program{}))
	w.job("", 1, 1)
	w.run(3 * time.Hour)
	assert.Equal(t, []string{"1 - 0 = 2", "6 - 0 = 12"}, w.bills(api.ByService))
	assert.Equal(t, "chat", w.statement("").Lines[1].Service)
}

func TestWhatNobodyCanHaveIsDown(t *testing.T) {
	w := newWorld(t, midMonth, oneNode)
	w.job("", 0.25, 2)
	w.run(time.Hour)
	ask(w, op.Cordon, api.Cordon{Action: api.ActionCordon, Node: "n0"})
	w.run(2 * time.Hour)
	w.inject(&event.NodeLeft{OnNode: event.OnNode{Node: "n0"}})
	ask(w, op.Maintain, api.Maintenance{Schedule: &api.Window{Nodes: []string{"n0"}, From: w.Now().Add(5 * time.Hour), Until: w.Now().Add(6 * time.Hour)}})
	w.run(9 * time.Hour)
	assert.Equal(t, api.Reconciliation{Capacity: "32", Billed: "0.5", Credited: "0", Idle: "7.75", Down: "23.75"}, w.usage(api.UsageRequest{}).Cluster)
}

// measured reports the hour before a time, in which a GPU was busy for half and drew 400 W.
func measured(job api.JobID, to time.Time) event.Event {
	return &event.AttemptMeasured{
		OnNode: event.OnNode{Node: "n0"}, AttemptID: event.AttemptID{Job: job, Attempt: 1}, From: to.Add(-time.Hour), To: to,
		GPUs: []event.GPUMeasured{{SampledMS: 3_600_000, BusyMS: new(int64(1_800_000)), MemoryBusyMS: new(int64(360_000)), Joules: new(int64(400 * 3600))}},
	}
}

func TestAPairSplitsItsGPUsTimeAndEnergy(t *testing.T) {
	w := newWorld(t, midMonth, "nodes: [{name: n0, gpus: 1}]\nsharing: {enabled: true}\n"+atTwo)
	for range 2 {
		w.submit(api.JobSpec{Counters: light.Counters}, sim.Program{Work: 9 * time.Hour, Workload: light})
		w.run(30 * time.Minute)
	}
	w.inject(measured(1, w.Now()))
	assert.Equal(t, []string{"0.75 - 0 = 1.5", "0.25 - 0 = 0.5"}, w.bills(api.ByJob))
	rows := w.usage(api.UsageRequest{By: []api.Grouping{api.ByJob}}).Rows
	assert.Equal(t, []json.Number{"0.75", "0.375", "0.1", "0.3"}, []json.Number{rows[0].Measured, rows[0].Productive, rows[0].MemoryBusy, rows[0].EnergyKWh})
	assert.Empty(t, rows[1].Productive+rows[1].EnergyKWh, "what was not reported is unknown, not zero")
}

func TestANodeWhoseClockIsAheadBillsNobodyForIt(t *testing.T) {
	w := newWorld(t, midMonth, oneNode+"prices: {default: 2, rates: [{from: 2026-06-01, price: 9}]}")
	w.job("", 1, 3)
	w.run(time.Hour)
	w.inject(measured(1, w.Now().AddDate(1, 0, 0)))
	assert.Equal(t, []string{"1 - 0 = 2"}, w.bills(api.ByJob))
	w.job("", 1, 1)
	w.run(4 * time.Hour)
	assert.Equal(t, []string{"3 - 0 = 6", "1 - 0 = 2"}, w.bills(api.ByJob))
	usage := w.usage(api.UsageRequest{})
	assert.EqualValues(t, "40", usage.Cluster.Capacity)
	assert.EqualValues(t, "0.5", usage.Rows[0].Productive)
}

func TestABadQuestionNamesItsMistake(t *testing.T) {
	w := newWorld(t, midMonth, oneNode)
	for want, request := range map[string]api.UsageRequest{
		`unknown grouping "taem"`: {By: []api.Grouping{"taem"}},
		"2026-02 has not begun":   {Month: "2026-02"},
		"want a year and month":   {Month: "January"},
		"want a date or time":     {From: "2026-02-30"},
		"is in the future":        {From: "2027-01-01"},
		"want a time after from":  {From: "2026-01-05", To: "2026-01-05"},
	} {
		_, err := w.books.Usage(w.State(), w.Now(), cluster.Admin, request)
		require.ErrorContains(t, err, want)
	}
}
