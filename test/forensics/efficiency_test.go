package forensics

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/lab/sim"
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/model/event"
)

var slowLoader = stalled(func(p *event.Phase) { p.IOStallMS = new(p.MS * 7 / 10) })

func TestPlantedCausesAreNamed(t *testing.T) {
	for name, c := range map[string]struct {
		gpus     float64
		habit    habit
		cause    api.WasteCause
		hours    float64
		evidence string
	}{
		"a slow loader":                 {4, slowLoader, api.WasteInput, 6, "waited for storage 70% of the time"},
		"slow storage":                  {4, stalled(func(p *event.Phase) { p.IOStallMS, p.ReadMS = nil, new(*p.Reads*80) }), api.WasteInput, 6, "took 80 ms"},
		"too few CPUs":                  {4, stalled(func(p *event.Phase) { p.CPUMS = new(p.MS * 16) }), api.WasteCPU, 6, "16.0 of its 16 CPUs"},
		"one hot thread":                {4, stalled(func(p *event.Phase) { p.ThreadMS = &p.MS }), api.WasteCPU, 6, "thread took 100%"},
		"one hot thread on a busy node": {4, stalled(func(p *event.Phase) { p.ThreadMS, p.CPUStallMS = new(p.MS*82/100), new(p.MS*18/100) }), api.WasteCPU, 6, "thread took 82%"},
		"a faster link at the end": {4, func(n int, e *event.AttemptMeasured) {
			if stalled(func(p *event.Phase) { p.NetworkBytes = new(p.MS * 1e6) })(n, e); n == 7 {
				e.LinkBytesPerSecond *= 40
			}
		}, api.WasteNetwork, 6, "70% of what it can"},
		"a full link":      {4, stalled(func(p *event.Phase) { p.NetworkBytes = new(p.MS * 1e6) }), api.WasteNetwork, 6, "80% of what it can"},
		"no clue":          {4, stalled(func(p *event.Phase) { p.IOStallMS = nil }), api.WasteUnknown, 6, "no figures for I/O stalls; so the cause cannot be told"},
		"an oversized job": {8, usesOneGPU, api.WasteUnusedGPUs, 14, "7 of its 8 GPUs stayed under 5%"},
		"no GPU work at all": {1, func(_ int, e *event.AttemptMeasured) {
			keepBusy(e, 0, 0)
			e.Starting = phase(1, 0)
		}, api.WasteUnusedGPUs, 2, "ever reached 5%"},
		"slow checkpoints": {4, func(_ int, e *event.AttemptMeasured) {
			keepBusy(e, 4, 0.75)
			e.Working, e.Saving = phase(0.75, 1), phase(0.25, 0)
		}, api.WasteCheckpoints, 2, "25% of the time while it saved"},
		"one slow member of a gang": {16, func(n int, e *event.AttemptMeasured) {
			if stalled(func(*event.Phase) {})(n, e); e.Node == "n1" {
				slowLoader(n, e)
			}
		}, api.WasteInput, 24, "on n1 "},
		"a flat loss": {2, func(n int, e *event.AttemptMeasured) {
			healthy(n, e)
			e.Metric = event.Metric{Name: "loss", Best: max(1, 3-float64(n)), Reports: 90}
		}, api.WastePlateau, 2.5, "its loss has not improved on 1 in its last 1h15m"},
	} {
		t.Run(name, func(t *testing.T) {
			w, books := newWorld(t, cluster.Config{Nodes: nodes(2)})
			w.run(api.JobSpec{GPUs: gpus(c.gpus)}, 8, func(n int, e *event.AttemptMeasured) {
				healthy(n, e)
				e.Metric = event.Metric{Name: "accuracy", Rising: true, Best: float64(n), Reports: 90}
			})
			id := w.run(api.JobSpec{GPUs: gpus(c.gpus)}, 8, c.habit)

			findings := ask(w, books.Efficiency, api.ReportRequest{}).Findings
			require.Len(t, findings, 1, "the healthy job has none")
			assert.Equal(t, id, findings[0].Job)
			assert.Equal(t, api.Waste{Cause: c.cause, GPUHours: c.hours}, findings[0].Waste)
			assert.Contains(t, findings[0].Evidence, c.evidence)
		})
	}
}

func TestStartUpIsCountedAndNotBlamed(t *testing.T) {
	w, books := newWorld(t, cluster.Config{Nodes: nodes(1)})
	w.run(api.JobSpec{GPUs: gpus(4)}, 4, func(n int, e *event.AttemptMeasured) {
		if healthy(n, e); n == 0 {
			keepBusy(e, 0, 0)
			e.Starting, e.Working = phase(1, 0), event.Phase{}
		}
	})
	report := ask(w, books.Efficiency, api.ReportRequest{By: []api.Grouping{api.ByModel}})
	assert.Empty(t, report.Findings)
	assert.NotEmpty(t, report.Rows[0].Model)
	assert.InDeltaSlice(t, []float64{4, 4, 2.85, 1, 0},
		[]float64{report.Total.Allocated, report.Total.Measured, report.Total.Productive, report.Total.Startup, report.Total.Undiagnosed}, 0.01)
}

func TestALongStartUpMakesNoGPULookUnused(t *testing.T) {
	w, books := newWorld(t, cluster.Config{Nodes: nodes(1)})
	w.run(api.JobSpec{GPUs: gpus(2)}, 5, func(n int, e *event.AttemptMeasured) {
		healthy(n, e)
		if *e.GPUs[1].BusyMS /= 5; n < 4 {
			keepBusy(e, 0, 0)
			e.Starting, e.Working = phase(1, 0), event.Phase{}
		}
	})
	assert.Empty(t, ask(w, books.Efficiency, api.ReportRequest{}).Findings)
}

func TestWaitingAndLostWorkAreKeptApart(t *testing.T) {
	w, books := newWorld(t, cluster.Config{Nodes: nodes(1), Teams: []cluster.Team{{Name: "borrower"}, {Name: "owner", Quota: cluster.Quota{Guaranteed: 8}}}})
	w.submit(api.JobSpec{Team: "borrower", GPUs: gpus(8)}, 3*time.Hour)
	w.pass(time.Hour)
	_, err := w.Submit(cluster.Admin, api.JobSpec{Team: "owner", GPUs: gpus(4)}, sim.Program{Work: 30 * time.Minute, ExitCode: 1})
	require.NoError(t, err)
	w.pass(90 * time.Minute) // the borrower runs again

	assert.Equal(t, []api.EfficiencyRow{
		{Class: api.Class{Team: "borrower"}, Attempts: 2, Waiting: 4, Allocated: 16, Preempted: 8, Undiagnosed: 16},
		{Class: api.Class{Team: "owner"}, Attempts: 1, Allocated: 2, Failed: 2, Undiagnosed: 2},
	}, ask(w, books.Efficiency, api.ReportRequest{}).Rows)
}
