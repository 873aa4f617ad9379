package schedule_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/lab/sim"
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/services/solver/schedule"
)

// queueArray has job 1 hold the only GPU, and jobs 2 to 5, an array of hour-long tasks, wait for it.
func queueArray(t *testing.T, throttle int) *sim.Cluster {
	c, err := sim.New(cluster.Config{Nodes: []cluster.Node{{Name: "n", GPUs: 1}}}, epoch)
	require.NoError(t, err)
	for _, job := range []api.JobSpec{{}, {Array: &api.Array{Count: 4, Throttle: throttle}, TimeLimit: api.Duration(time.Hour)}} {
		_, err = c.Submit(cluster.Admin, job, sim.Program{Work: time.Hour})
		require.NoError(t, err)
		require.NoError(t, c.Settle())
	}
	return c
}

func queued(s *state.State) (order []api.JobID, reasons []api.WaitReason) {
	for job, reason := range schedule.Decide(s, epoch).Reasons() {
		order, reasons = append(order, job.ID), append(reasons, reason)
	}
	return order, reasons
}

func TestTasksKeepTheirOrderWhateverTheirGuesses(t *testing.T) {
	s := queueArray(t, 0).State().Clone()
	s.Apply(&event.JobPredicted{Job: 4, Runtime: api.Runtime{Median: api.Duration(time.Second), High: api.Duration(time.Second)}})
	order, _ := queued(s)
	assert.Equal(t, []api.JobID{2, 3, 4, 5}, order)
}

func TestThrottledTasksDelayNoOtherJob(t *testing.T) {
	c := queueArray(t, 1)
	_, err := c.Submit(cluster.Admin, api.JobSpec{TimeLimit: api.Duration(10 * time.Hour)}, sim.Program{Work: time.Hour})
	require.NoError(t, err)
	require.NoError(t, c.Settle())
	order, reasons := queued(c.State())
	assert.Equal(t, []api.JobID{2, 6, 3, 4, 5}, order)
	assert.Equal(t, []api.WaitReason{api.WaitCapacity, api.WaitCapacity, api.WaitThrottle, api.WaitThrottle, api.WaitThrottle}, reasons)
}

func TestARaisedTaskGoesFirstWithinItsThrottle(t *testing.T) {
	c := queueArray(t, 1)
	s := c.State().Clone()
	s.Apply(&event.JobChanged{Change: api.Change{Jobs: []api.JobID{4}, Priority: new(10)}})
	order, _ := queued(s)
	assert.Equal(t, []api.JobID{4, 2, 3, 5}, order)
}

func TestAThrottledArrayFillsItsThrottleAndNoMore(t *testing.T) {
	c, err := sim.New(cluster.Config{Nodes: []cluster.Node{{Name: "n", GPUs: 8}}}, epoch)
	require.NoError(t, err)
	_, err = c.Submit(cluster.Admin, api.JobSpec{Array: &api.Array{Count: 7, Throttle: 3}}, sim.Program{Work: time.Hour})
	require.NoError(t, err)
	s := c.State().Clone()
	s.Apply(&event.JobCancelling{Job: 2, Answer: event.Answer{User: "ada"}})
	for range 2 {
		for _, e := range schedule.Decide(s, epoch).Commit(eventlog.MaxBatch) {
			s.Apply(e)
		}
		var running []api.JobID
		for _, job := range s.Running {
			running = append(running, job.ID)
		}
		require.Equal(t, []api.JobID{1, 3, 4}, running)
	}
}
