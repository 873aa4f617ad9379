package forecaster

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/services/agent/gpu"
)

// world is a log that the forecaster reads and writes, with one job at a time.
type world struct {
	core      *core
	state     state.State
	now, wake time.Time
	attempt   event.AttemptID
	guesses   []api.Runtime // of the latest job
}

var node = event.OnNode{Node: "n0"}

func newWorld() *world {
	w := &world{core: &core{}, now: time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)}
	w.append(&event.NodeRegistered{OnNode: node, Inventory: event.Inventory{Devices: gpu.Simulate(node.Node, 1, gpu.SimulatedModel).Devices()}})
	return w
}

func (w *world) append(e event.Event) {
	e.Head().Seq, e.Head().Time = w.state.Seq+1, w.now
	w.core.Fold(&w.state, e)
	w.state.Apply(e)
	w.decide()
}

func (w *world) decide() {
	d := w.core.Decide(&w.state, w.now)
	w.wake = d.Wake
	for _, e := range d.Events {
		w.guesses = append(w.guesses, e.(*event.JobPredicted).Runtime)
		w.append(e)
	}
}

func (w *world) pass(d time.Duration) {
	end := w.now.Add(d)
	for !w.wake.IsZero() && !w.wake.After(end) {
		w.now = w.wake
		w.decide()
	}
	w.now = end
}

func (w *world) submit(limit time.Duration) {
	w.attempt, w.guesses = event.AttemptID{Job: w.state.LastJob + 1}, nil
	terms := event.Terms{Name: "train", Team: "default", GPUs: 1, Kind: api.Training, Tier: api.Standard, TimeLimit: api.Duration(limit)}
	w.append(&event.JobAdmitted{Job: w.attempt.Job, Terms: terms})
}

func (w *world) start() {
	w.attempt.Attempt++
	allocation := &event.Allocation{}
	allocation.Node, allocation.Assignments = node.Node, []api.Assignment{{Job: w.attempt.Job, Attempt: w.attempt.Attempt}}
	w.append(allocation)
	w.append(&event.AttemptStarted{OnNode: node, AttemptID: w.attempt})
}

func (w *world) finish(how api.JobState) {
	w.append(&event.JobFinished{AttemptID: w.attempt, State: how})
}

func (w *world) run(d time.Duration, how api.JobState) {
	w.submit(0)
	w.start()
	w.pass(d)
	w.finish(how)
}

func (w *world) latest() api.Runtime { return w.guesses[len(w.guesses)-1] }

func TestLearnsFromJobsThatRan(t *testing.T) {
	w := newWorld()
	for _, how := range []api.JobState{api.Succeeded, api.Failed, api.Cancelled} {
		w.run(5*time.Hour, how)
	}
	for range 5 {
		w.submit(0)
		w.finish(api.Cancelled)
	}
	w.submit(0)
	require.InEpsilon(t, 5, w.latest().Median.Std().Hours(), 0.2)
	require.Equal(t, api.Accuracy{Jobs: 3, WithinTwo: 2, WithinRange: 3}, w.state.Accuracy)
	require.Len(t, w.core.memory.Runtimes.Jobs, 1)
}

func TestRevisesALongJobAFewTimes(t *testing.T) {
	w := newWorld()
	w.submit(0)
	w.pass(time.Hour)
	require.Len(t, w.guesses, 1, "waiting is not working")
	w.start()
	for hours := 1; hours <= 30*24; hours++ {
		w.pass(time.Hour)
		require.Greater(t, w.latest().Median.Std().Hours(), float64(hours))
	}
	require.Less(t, len(w.guesses), 15)
}

func TestStopsAtTheTimeLimit(t *testing.T) {
	w := newWorld()
	w.submit(time.Hour)
	w.start()
	w.pass(2 * time.Hour)
	require.Equal(t, api.Duration(time.Hour), w.latest().Median)
	require.Equal(t, api.Duration(time.Hour), w.latest().High)
	require.Zero(t, w.wake)
}

func TestCountsOnlyTheWorkThatARequeueKept(t *testing.T) {
	w := newWorld()
	w.submit(0)
	w.start()
	w.pass(10 * time.Minute)
	w.append(&event.JobRequeued{AttemptID: w.attempt, Kept: api.Duration(6 * time.Minute), Lost: api.Duration(4 * time.Minute)})
	require.Zero(t, w.wake)
	w.pass(time.Hour)
	w.start()
	require.Equal(t, w.latest().Median.Std()-6*time.Minute, w.wake.Sub(w.now))
}

func TestFollowsProgressWhenItMatters(t *testing.T) {
	w := newWorld()
	w.submit(0)
	w.start()
	report := func(after time.Duration, permille int) {
		w.pass(after)
		w.append(&event.AttemptProgressed{OnNode: node, AttemptID: w.attempt, Permille: permille})
	}
	for permille := 50; permille <= 500; permille += 50 {
		report(6*time.Minute, permille)
	}
	require.Len(t, w.guesses, 2)
	require.Equal(t, api.Duration(2*time.Hour), w.latest().Median)
	report(48*time.Minute, 600)
	require.Equal(t, api.Duration(3*time.Hour), w.latest().Median)
	w.pass(100 * time.Hour) // it hangs
	require.Greater(t, w.latest().Median.Std(), 100*time.Hour)
	require.Less(t, len(w.guesses), 20)
}

func TestASnapshotChangesNothing(t *testing.T) {
	kept, restored := newWorld(), newWorld()
	for _, w := range []*world{kept, restored} {
		w.run(time.Hour, api.Succeeded)
		w.submit(0)
		w.start()
	}
	snapshot, err := json.Marshal(restored.core.Memory())
	require.NoError(t, err)
	restored.core = &core{}
	require.NoError(t, json.Unmarshal(snapshot, restored.core.Memory()))
	for _, w := range []*world{kept, restored} {
		w.pass(24 * time.Hour)
	}
	require.Greater(t, len(kept.guesses), 1)
	require.Equal(t, kept.guesses, restored.guesses)
	require.Equal(t, kept.core, restored.core)
}
