package occupancy_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/lab/sim"
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/runner"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/pkg/text/document"
	"github.com/allotproject/allot/services/gateway/occupancy"
)

var start = time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)

// watched is a simulated cluster whose past is folded as the gateway does it.
type watched struct {
	*sim.Cluster
	t    testing.TB
	past occupancy.Past
	runs []sim.Run
}

func watch(t testing.TB, file string) *watched {
	config, err := document.Parse[cluster.Config]("cluster", []byte(file))
	require.NoError(t, err)
	w := &watched{t: t}
	w.Cluster, err = sim.New(config, start)
	require.NoError(t, err)
	w.Attach("watcher", w)
	w.OnRun = func(run sim.Run) { w.runs = append(w.runs, run) }
	return w
}

func (*watched) Decide(*state.State, time.Time) runner.Decision { return runner.Decision{} }
func (w *watched) Fold(s *state.State, e event.Event)           { w.past.Fold(s, e, w.Now()) }
func (w *watched) Memory() any                                  { return &w.past }

// submit gives a job twice its work as its time limit, unless it has one. The first guess at its runtime is then right.
func (w *watched) submit(spec api.JobSpec, gpus float64, work time.Duration) api.JobID {
	spec.Command, spec.GPUs = []string{"train"}, &gpus
	if spec.TimeLimit == 0 {
		spec.TimeLimit = api.Duration(2 * work)
	}
	id, err := w.Submit(cluster.Admin, spec, sim.Program{Work: work, SavesOnNotice: true})
	require.NoError(w.t, err)
	return id
}

func (w *watched) until(elapsed time.Duration) {
	require.NoError(w.t, w.RunUntil(start.Add(elapsed)))
	require.NoError(w.t, w.Settle())
}

func (w *watched) grid(request api.GridRequest) api.Grid {
	draft, err := w.past.Draft(w.State(), request, w.Now())
	require.NoError(w.t, err)
	return draft.Grid()
}

func around(span time.Duration) api.GridRequest { return api.GridRequest{Past: api.Duration(span)} }

// told has a line for each of a job's blocks.
func told(grid api.Grid, job api.JobID) (lines []string) {
	for _, b := range grid.Blocks {
		if b.Job == job {
			lines = append(lines, fmt.Sprintf("%s %s/%g+%g %v to %v", b.Use, grid.Bands[b.Band].First, b.GPU, b.GPUs, b.From.Sub(start), b.To.Sub(start)))
		}
	}
	return lines
}

func requireNoOverlapInThePast(t *testing.T, grid api.Grid) {
	const hair = 1e-9
	for i, a := range grid.Blocks {
		for _, b := range grid.Blocks[:i] {
			together := a.From.Before(b.To) && b.From.Before(a.To) && a.From.Before(grid.Now) && b.From.Before(grid.Now)
			beside := a.Band != b.Band || a.GPU+a.GPUs < b.GPU+hair || b.GPU+b.GPUs < a.GPU+hair
			if together && !beside {
				t.Fatalf("%+v overlaps %+v", a, b)
			}
		}
	}
}
