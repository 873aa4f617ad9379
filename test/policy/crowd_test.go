package policy

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/lab/sim"
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/spec"
)

func TestACrowdOfJobsWithoutGPUsLeavesAnAllocationSmallEnoughToStore(t *testing.T) {
	c, err := sim.New(cluster.Config{Nodes: []cluster.Node{{Name: "n", GPUs: 8, CPUs: 384}}}, epoch)
	require.NoError(t, err)
	const tasks = 1000
	finished := 0
	c.OnEvent = func(e event.Event) {
		data, err := event.Encode(e)
		require.NoError(t, err)
		require.Less(t, len(data), 1<<20)
		if _, ok := e.(*event.JobFinished); ok {
			finished++
		}
	}
	job := api.JobSpec{Name: strings.Repeat("\x01", spec.MaxNameLength), GPUs: new(0.0), Array: &api.Array{Count: tasks}}
	job.CPUs = 0.1
	_, err = c.Submit(cluster.Admin, job, sim.Program{Work: time.Minute})
	require.NoError(t, err)
	require.NoError(t, c.Drain())
	require.Equal(t, tasks, finished)
}

func TestAGangOfMoreNodesThanABatchHoldsStarts(t *testing.T) {
	const nodes = eventlog.MaxBatch + 100
	c, err := sim.New(cluster.Config{Nodes: []cluster.Node{{Name: "n", Count: new(nodes), GPUs: 1}}}, epoch)
	require.NoError(t, err)
	var ended []api.JobState
	c.OnEvent = func(e event.Event) {
		if finished, ok := e.(*event.JobFinished); ok {
			ended = append(ended, finished.State)
		}
	}
	for _, gpus := range []float64{nodes, 1} {
		_, err = c.Submit(cluster.Admin, api.JobSpec{GPUs: &gpus}, sim.Program{Work: time.Minute})
		require.NoError(t, err)
	}
	require.NoError(t, c.Drain())
	require.Equal(t, []api.JobState{api.Succeeded, api.Succeeded}, ended)
}
