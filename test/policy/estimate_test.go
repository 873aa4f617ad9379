package policy

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/lab/sim"
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/runner"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/services/solver/schedule"
)

// oracle is a forecaster that is never wrong.
type oracle map[api.JobID]api.Duration

func (o oracle) Decide(s *state.State, _ time.Time) (d runner.Decision) {
	for _, job := range s.Waiting {
		if runtime := o[job.ID]; job.Runtime.Median == 0 {
			d.Add(&event.JobPredicted{Job: job.ID, Runtime: api.Runtime{Low: runtime, Median: runtime, High: runtime}})
		}
	}
	return d
}

func TestWithExactRuntimesAndNoArrivalsEveryEstimateIsTheRealStart(t *testing.T) {
	for seed := range uint64(5) {
		w := &world{Rand: rand.New(rand.NewPCG(seed, 1))}
		c, err := sim.New(parse[cluster.Config](t, "nodes: [{name: n, count: 3, gpus: 8}]\nteams: [{name: a, guaranteed: 8}, {name: b, guaranteed: 12, limit: 20}]"), epoch)
		require.NoError(t, err)
		runtimes := oracle{}
		c.Replace(event.Forecaster, runtimes)
		for range 25 {
			job := api.JobSpec{Team: pick(w, "a", "b"), GPUs: new(pick[float64](w, 1, 2, 4, 8, 16)), Checkpoint: w.chance(0.5)}
			work := w.span(5*time.Minute, 12*time.Hour)
			id, err := c.Submit(cluster.Admin, job, sim.Program{Work: work, SavesOnNotice: job.Checkpoint})
			require.NoError(t, err)
			runtimes[id] = api.Duration(work)
		}
		require.NoError(t, c.Settle())

		estimated, actual := map[api.JobID]time.Time{}, map[api.JobID]time.Time{}
		for _, job := range c.State().Waiting {
			estimated[job.ID] = schedule.EstimateStart(c.State().Clone(), job.ID, c.Now())
		}
		require.Greater(t, len(estimated), 10)
		c.OnEvent = func(e event.Event) {
			if started, ok := e.(*event.AttemptStarted); ok && actual[started.Job].IsZero() && !estimated[started.Job].IsZero() {
				actual[started.Job] = started.Time
			}
		}
		require.NoError(t, c.Drain())
		require.Equal(t, actual, estimated, "seed %d", seed)
	}
}
