package policy

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/lab/sim"
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/waits"
)

// arrayCluster has 640 GPUs, which are more than a window's tasks can fill, and all guaranteed to the team "owner".
func arrayCluster(t *testing.T) (c *sim.Cluster, events map[string]int, submit func(api.JobSpec) api.JobID) {
	c, err := sim.New(cluster.Config{
		Nodes: []cluster.Node{{Name: "n", Count: new(80), GPUs: 8}},
		Teams: []cluster.Team{{Name: "owner", Quota: cluster.Quota{Guaranteed: 640}}, {Name: "guest"}},
	}, epoch)
	require.NoError(t, err)
	events = map[string]int{}
	c.OnEvent = func(e event.Event) { events[e.Head().Type]++ }
	return c, events, func(spec api.JobSpec) api.JobID {
		id, err := c.Submit(cluster.Admin, spec, sim.Program{Work: time.Hour, StopDelay: 10 * time.Second})
		require.NoError(t, err)
		return id
	}
}

func requireRunning(t *testing.T, c *sim.Cluster, first api.JobID) {
	t.Helper()
	running := c.State().Running
	require.Len(t, running, 640)
	require.Equal(t, []api.JobID{first, first + 639}, []api.JobID{running[0].ID, running[639].ID})
}

func TestALargeArrayFillsTheClusterInOrderBeforeLesserJobs(t *testing.T) {
	c, events, submit := arrayCluster(t)
	const others = 50 // which make the queue long, and so the next window narrow
	for range others {
		submit(api.JobSpec{Team: "guest", Array: &api.Array{Count: 300}})
	}
	first := submit(api.JobSpec{Team: "owner", Array: &api.Array{Count: 5000}})
	require.NoError(t, c.Settle())
	requireRunning(t, c, first)
	require.Zero(t, events["attempt.displaced"], "the guest took GPUs that were due to tasks behind the window")
	require.Equal(t, others+1, events["job.predicted"])
	require.Less(t, events["allocation"], 200)

	require.NoError(t, c.RunUntil(epoch.Add(90*time.Minute)))
	requireRunning(t, c, first+640)
	require.Equal(t, 640, c.State().Accuracy.Jobs, "each task is judged by its array's guess")
}

func TestALargeArrayTakesBackItsWholeGuaranteeAtOnce(t *testing.T) {
	c, events, submit := arrayCluster(t)
	submit(api.JobSpec{Team: "guest", Array: &api.Array{Count: 640}})
	require.NoError(t, c.RunUntil(epoch.Add(20*time.Minute)))
	first := submit(api.JobSpec{Team: "owner", Array: &api.Array{Count: 5000}})
	require.NoError(t, c.Settle())
	require.Equal(t, 640, events["attempt.displaced"])
	require.NoError(t, c.RunUntil(epoch.Add(21*time.Minute)))
	requireRunning(t, c, first)
}

func TestATaskBehindTheWindowHasWaitedAsTheWindowHas(t *testing.T) {
	c, _, submit := arrayCluster(t)
	first := submit(api.JobSpec{Team: "owner", Array: &api.Array{Count: 2000}, EarliestStart: epoch.Add(48 * time.Hour), Tier: new(api.Opportunistic)})
	require.NoError(t, c.RunUntil(epoch.Add(48*time.Hour+30*time.Minute)))
	last := c.State().Job(first + 1999)
	require.NotNil(t, c.State().Backlog.Find(last.ID))
	require.Equal(t, []api.WaitPart{
		{Reason: api.WaitEarliestStart, Time: api.Duration(48 * time.Hour)}, {Reason: api.WaitCapacity, Time: api.Duration(30 * time.Minute)},
	}, new(waits.Tracker).SoFar(last, c.Now()).Parts)
}
