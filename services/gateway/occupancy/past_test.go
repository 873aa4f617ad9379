package occupancy_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/lab/sim"
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/services/gateway/occupancy"
)

const threeTeams = `
nodes: [{name: n, count: 3, gpus: 4}]
teams: [{name: t0, guaranteed: 6}, {name: t1, guaranteed: 4}, {name: t2, guaranteed: 2}]`

// randomDay submits more than the cluster holds, so that jobs borrow and are displaced, and runs them all.
func randomDay(t *testing.T, seed uint64, sizes ...float64) *watched {
	w, random := watch(t, threeTeams), rand.New(rand.NewPCG(seed, 0))
	for i := range 60 {
		w.until(time.Duration(i) * 2 * time.Minute)
		spec := api.JobSpec{Team: fmt.Sprint("t", random.IntN(3)), Checkpoint: true}
		w.submit(spec, sizes[random.IntN(len(sizes))], time.Duration(1+random.IntN(40))*time.Minute)
	}
	require.NoError(t, w.Drain())
	return w
}

func TestThePastEqualsTheRuns(t *testing.T) {
	type cell struct {
		job    api.JobID
		gpu    string
		minute time.Duration
	}
	cover := func(cells map[cell]time.Duration, job api.JobID, gpu string, from, to time.Time) {
		for at := from.Truncate(time.Minute); at.Before(to); at = at.Add(time.Minute) {
			if held := min(to.Sub(at), time.Minute) - max(from.Sub(at), 0); held > 0 {
				cells[cell{job, gpu, at.Sub(start)}] += held
			}
		}
	}
	for seed := range uint64(10) {
		w := randomDay(t, seed, 1, 1, 2, 3, 4, 6)
		require.Greater(t, len(w.runs), 60, "some are displaced")
		ran, shown := map[cell]time.Duration{}, map[cell]time.Duration{}
		for _, run := range w.runs {
			for _, gpu := range run.GPUs {
				cover(ran, run.Job, gpu, run.Start.Truncate(time.Millisecond), run.End.Truncate(time.Millisecond))
			}
		}
		grid := w.grid(around(48 * time.Hour))
		for _, b := range grid.Blocks {
			for gpu := b.GPU; gpu < b.GPU+b.GPUs; gpu++ {
				cover(shown, b.Job, fmt.Sprintf("%s/%g", grid.Bands[b.Band].First, gpu), b.From, b.To)
			}
		}
		require.Equal(t, ran, shown, "seed %d", seed)
		assert.Empty(t, w.past.Open)
	}
}

func TestNoTwoBlocksOverlapInThePast(t *testing.T) {
	for seed := range uint64(20) {
		grid := randomDay(t, seed, 0.1, 0.25, 0.25, 0.4, 0.5, 0.7, 1, 6).grid(around(48 * time.Hour))
		require.NotEmpty(t, grid.Blocks)
		requireNoOverlapInThePast(t, grid)
	}
}

func TestBorrowedTimeIsCutWhereItChanges(t *testing.T) {
	w := watch(t, "{nodes: [{name: n, gpus: 8}], teams: [{name: a, guaranteed: 4}, {name: b, guaranteed: 4}]}")
	first := w.submit(api.JobSpec{Team: "a"}, 4, 10*time.Minute)
	w.until(time.Minute)
	second := w.submit(api.JobSpec{Team: "a"}, 4, 30*time.Minute)
	w.until(5 * time.Minute)
	assert.Regexp(t, `^\[borrowed n/4\+4 1m0s to 3\dm\w+]$`, told(w.grid(around(time.Hour)), second), "and on, as it is guessed to")

	w.until(40 * time.Minute)
	grid := w.grid(around(time.Hour))
	assert.Equal(t, []string{"guaranteed n/0+4 0s to 10m0s"}, told(grid, first))
	assert.Equal(t, []string{"borrowed n/4+4 1m0s to 10m0s", "guaranteed n/4+4 10m0s to 31m0s"}, told(grid, second))
	assert.Empty(t, told(w.grid(around(20*time.Minute)), first), "it ended before the grid begins")
}

func TestFractionsLieSideBySideAndCloseUpForANewcomer(t *testing.T) {
	w := watch(t, "nodes: [{name: n, gpus: 1}]")
	var quarters []api.JobID
	for i, work := range []time.Duration{8 * time.Minute, time.Hour, 7 * time.Minute, time.Hour} {
		quarters = append(quarters, w.submit(api.JobSpec{}, 0.25, work))
		w.until(time.Duration(i+1) * time.Minute)
	}
	w.until(10 * time.Minute)
	half := w.submit(api.JobSpec{}, 0.5, 5*time.Minute)
	require.NoError(t, w.Drain())
	grid := w.grid(around(2 * time.Hour))
	assert.Equal(t, []string{"guaranteed n/0.5+0.25 2m0s to 9m0s"}, told(grid, quarters[2]))
	assert.Equal(t, []string{"guaranteed n/0.25+0.25 1m0s to 10m0s", "guaranteed n/0+0.25 10m0s to 1h1m0s"}, told(grid, quarters[1]))
	assert.Equal(t, []string{"guaranteed n/0.5+0.5 10m0s to 15m0s"}, told(grid, half))
	requireNoOverlapInThePast(t, grid)
}

func TestAGuestHasTheWholeGPUOnceItsHostHasLeft(t *testing.T) {
	w := watch(t, "{nodes: [{name: n, gpus: 1}], sharing: {enabled: true}, teams: [{name: a}]}")
	light := &sim.Workload{Counters: api.Counters{Utilization: 10, Memory: 8 << 10}}
	light.Beside = map[*sim.Workload]float64{light: 1}
	submit := func(work time.Duration) api.JobID {
		id, err := w.Submit(cluster.Admin, api.JobSpec{Command: []string{"train"}, Counters: light.Counters}, sim.Program{Work: work, Workload: light})
		require.NoError(t, err)
		return id
	}
	submit(30 * time.Minute)
	w.until(5 * time.Minute)
	guest := submit(time.Hour)
	require.NoError(t, w.Drain())
	assert.Equal(t, []string{"borrowed n/0.5+0.5 5m0s to 30m0s", "borrowed n/0+1 30m0s to 1h5m0s"}, told(w.grid(around(2*time.Hour)), guest))
}

func TestALostNodeEndsItsBlocks(t *testing.T) {
	w := watch(t, "nodes: [{name: n, gpus: 2}]")
	job := w.submit(api.JobSpec{}, 2, 10*time.Hour)
	w.until(time.Minute)
	w.CutOff("n")
	w.until(time.Hour)
	grid := w.grid(around(2 * time.Hour))
	require.Len(t, told(grid, job), 1)
	assert.WithinDuration(t, start.Add(time.Minute), grid.Blocks[0].To, time.Second)
	assert.Equal(t, []int{0, 1}, grid.Bands[0].Closed)
}

func TestThePastSurvivesASnapshotAndForgetsWhatIsOld(t *testing.T) {
	w := randomDay(t, 1, 0.25, 1, 6)
	w.submit(api.JobSpec{Team: "t0"}, 0.5, time.Hour)
	require.NoError(t, w.Settle())
	before := w.grid(around(48 * time.Hour))
	snapshot, err := json.Marshal(w.Memory())
	require.NoError(t, err)
	w.past = occupancy.Past{}
	require.NoError(t, json.Unmarshal(snapshot, w.Memory()))
	assert.Equal(t, before, w.grid(around(48*time.Hour)))

	w.until(occupancy.MaxSpan + 72*time.Hour)
	w.submit(api.JobSpec{Team: "t0"}, 1, time.Minute)
	require.NoError(t, w.Drain())
	assert.Len(t, w.past.Ended, 1)
}

func TestABlockEndsWhenItsJobDidThoughThatIsReportedLater(t *testing.T) {
	w := watch(t, "{nodes: [{name: n, count: 2, gpus: 8}], scheduling: {node_timeout: 9h}}")
	late := w.submit(api.JobSpec{}, 8, time.Hour)
	w.submit(api.JobSpec{}, 8, 2*time.Hour)
	w.until(0)
	w.CutOff("n0")
	w.until(3 * time.Hour)
	w.Reconnect("n0")
	w.until(4 * time.Hour)
	assert.Equal(t, []string{"guaranteed n0/0+8 0s to 1h0m0s"}, told(w.grid(around(24*time.Hour)), late))
}
