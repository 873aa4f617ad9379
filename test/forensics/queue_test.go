package forensics

import (
	"math/rand/v2"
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

func TestALimitIsNamed(t *testing.T) {
	w, books := newWorld(t, cluster.Config{Nodes: nodes(2), Teams: []cluster.Team{
		{Name: "capped", Quota: cluster.Quota{Guaranteed: 4, Limit: new(4)}}, {Name: "free", Quota: cluster.Quota{Guaranteed: 8}},
	}})
	for range 2 {
		w.submit(api.JobSpec{Team: "capped", GPUs: gpus(4)}, time.Hour)
		w.submit(api.JobSpec{Team: "free", GPUs: gpus(4)}, time.Hour)
	}
	w.pass(3 * time.Hour)

	rows := ask(w, books.Queue, api.ReportRequest{}).Rows
	require.Len(t, rows, 2)
	assert.Equal(t, []api.ReasonShare{{Reason: api.WaitLimit, Seconds: 3600}}, rows[0].Reasons)
	assert.Equal(t, []api.Duration{0, api.Duration(30 * time.Minute), api.Duration(time.Hour)}, []api.Duration{rows[0].P50, rows[0].Mean, rows[0].P90})
	assert.Equal(t, api.QueueRow{Class: api.Class{Team: "free"}, Jobs: 2}, rows[1])
}

func TestFragmentationIsNamed(t *testing.T) {
	w, books := newWorld(t, cluster.Config{Nodes: nodes(2)})
	w.submit(api.JobSpec{GPUs: gpus(6), Preemptible: new(false)}, time.Hour)
	w.submit(api.JobSpec{GPUs: gpus(6), Preemptible: new(false)}, time.Hour)
	w.pass(50 * time.Minute)
	id := w.submit(api.JobSpec{GPUs: gpus(4)}, time.Hour)
	w.pass(3 * time.Hour)
	assert.Equal(t, []api.ReasonShare{{Reason: api.WaitFragmentation, Seconds: 600}}, ask(w, books.Queue, api.ReportRequest{Job: id}).Total.Reasons)
}

func TestAWaitThatWasAskedForIsKeptApart(t *testing.T) {
	w, books := newWorld(t, cluster.Config{Nodes: nodes(1)})
	w.submit(api.JobSpec{GPUs: gpus(8), Preemptible: new(false)}, 5*time.Minute)
	id := w.submit(api.JobSpec{Hold: true}, time.Hour)
	w.pass(time.Minute)
	_, err := sim.Request(w.Cluster, cluster.Admin, op.Change, api.Change{Jobs: []api.JobID{id}, Hold: new(false)})
	require.NoError(t, err)
	w.pass(time.Hour)

	total := ask(w, books.Queue, api.ReportRequest{Job: id}).Total
	assert.Equal(t, []api.ReasonShare{{Reason: api.WaitCapacity, Seconds: 240}, {Reason: api.WaitHeld, Seconds: 60}}, total.Reasons)
	assert.Equal(t, api.Duration(4*time.Minute), total.Longest)
}

func TestObjectivesAndTheJobsThatNeverRan(t *testing.T) {
	w, books := newWorld(t, cluster.Config{Nodes: nodes(1), Objectives: []api.Objective{
		{Class: api.Class{Kind: api.Quantization}, Wait: api.Duration(10 * time.Minute), Percent: 50},
		{Wait: api.Duration(time.Minute)},
	}})
	w.submit(api.JobSpec{GPUs: gpus(8), Preemptible: new(false)}, 5*time.Minute)
	w.pass(0)
	w.submit(api.JobSpec{Kind: api.Quantization}, time.Minute) // starts in time
	w.submit(api.JobSpec{}, time.Minute)                       // starts too late
	givenUp := w.submit(api.JobSpec{Kind: api.Quantization}, time.Minute)
	w.submit(api.JobSpec{GPUs: gpus(16)}, time.Minute) // still waits, and is too late already
	_, err := w.Submit(cluster.Admin, api.JobSpec{Priority: new(99)}, sim.Program{})
	require.Error(t, err)
	w.pass(2 * time.Minute)
	_, err = sim.Request(w.Cluster, cluster.Admin, op.Cancel, api.Cancel{Job: givenUp})
	require.NoError(t, err)
	w.pass(time.Hour)

	report := ask(w, books.Queue, api.ReportRequest{By: []api.Grouping{api.ByKind}})
	total := report.Total
	assert.Equal(t, []int{5, 1, 1, 1}, []int{total.Jobs, total.Waiting, total.Abandoned, total.Rejected})
	assert.Equal(t, 1, report.Rows[1].Rejected)
	assert.Contains(t, report.Rejections[0].Reason, "priority: got 99")
	assert.Equal(t, api.Verdicts{Met: 1}, report.Objectives[0].Verdicts)
	assert.Equal(t, api.Verdicts{Met: 1, Missed: 2}, report.Objectives[1].Verdicts)
	assert.Equal(t, []bool{true, false}, []bool{report.Objectives[0].Attained, report.Objectives[1].Attained})
}

func TestPartsSumToTheWholeWait(t *testing.T) {
	w, books := newWorld(t, cluster.Config{Nodes: nodes(2), Teams: []cluster.Team{
		{Name: "a", Quota: cluster.Quota{Guaranteed: 8}}, {Name: "b", Quota: cluster.Quota{Guaranteed: 8, Limit: new(12)}},
	}})
	waited, preempted := map[api.JobID]time.Duration{}, 0 // a job's life, less its runs
	var held time.Duration
	w.OnRun = func(run sim.Run) {
		waited[run.Job] -= run.End.Sub(run.Start)
		held += time.Duration(len(run.GPUs)) * run.End.Sub(run.Start)
	}
	w.OnEvent = func(e event.Event) {
		switch e := e.(type) {
		case *event.JobAdmitted:
			waited[e.Job] -= e.Time.Sub(epoch)
		case *event.JobFinished:
			waited[e.Job] += e.Time.Sub(epoch)
		case *event.JobRequeued:
			preempted++
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 150 {
		spec := api.JobSpec{Team: []string{"a", "b"}[random.IntN(2)], GPUs: gpus(float64(int(1) << random.IntN(4))), Checkpoint: true}
		_, err := w.Submit(cluster.Admin, spec, sim.Program{Work: time.Duration(1+random.IntN(7200)) * time.Second, SavesOnNotice: true})
		require.NoError(t, err)
		w.pass(time.Duration(random.IntN(1500)) * time.Second)
	}
	require.NoError(t, w.Drain())
	require.Positive(t, preempted)

	for id, want := range waited {
		var sum float64
		for _, share := range ask(w, books.Queue, api.ReportRequest{Job: id}).Total.Reasons {
			sum += share.Seconds
		}
		assert.InDelta(t, want.Seconds(), sum, 1e-5, "job %d", id)
	}
	assert.InDelta(t, held.Hours(), ask(w, books.Efficiency, api.ReportRequest{}).Total.Allocated, 1e-4)
}

func TestAReportShowsOnlyTheReadersTeams(t *testing.T) {
	w, books := newWorld(t, cluster.Config{Nodes: nodes(1), Teams: []cluster.Team{{Name: "a", Members: []string{"ann"}}, {Name: "b", Members: []string{"bo"}}}})
	w.submit(api.JobSpec{Team: "a"}, time.Hour)
	w.submit(api.JobSpec{Team: "b"}, time.Hour)
	_, err := w.Submit("bo", api.JobSpec{Team: "a"}, sim.Program{})
	require.Error(t, err)
	w.pass(time.Minute)

	queue, err := books.Queue(w.State(), w.Now(), "ann", api.ReportRequest{})
	require.NoError(t, err)
	assert.Equal(t, []api.QueueRow{{Class: api.Class{Team: "a"}, Jobs: 1}}, queue.Rows)
	efficiency, err := books.Efficiency(w.State(), w.Now(), "ann", api.ReportRequest{})
	require.NoError(t, err)
	assert.InDelta(t, 1.0/60, efficiency.Total.Allocated, 1e-9)
}
