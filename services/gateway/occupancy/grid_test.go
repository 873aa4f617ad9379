package occupancy_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/lab/sim"
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/wire/op"
	"github.com/allotproject/allot/services/gateway/occupancy"
)

// oneMessage is what a NATS server carries by default.
const oneMessage = 1 << 20

func TestTheFutureHasPlannedReservedAndMaintenanceBlocks(t *testing.T) {
	w := watch(t, "nodes: [{name: n, gpus: 8}]")
	running := w.submit(api.JobSpec{}, 6, time.Hour)
	w.until(0)
	next := w.submit(api.JobSpec{}, 4, time.Hour)
	later := w.submit(api.JobSpec{EarliestStart: start.Add(4 * time.Hour), TimeLimit: api.Duration(time.Hour)}, 8, time.Hour)
	held := w.submit(api.JobSpec{Hold: true}, 1, time.Hour)
	window := api.Window{Nodes: []string{"n"}, From: start.Add(8 * time.Hour), Until: start.Add(9 * time.Hour)}
	_, err := sim.Request(w.Cluster, cluster.Admin, op.Maintain, api.Maintenance{Schedule: &window})
	require.NoError(t, err)
	w.until(0)

	grid := w.grid(around(24 * time.Hour))
	assert.Equal(t, []string{"guaranteed n/0+6 0s to 1h0m0s"}, told(grid, running))
	assert.Equal(t, []string{"planned n/0+4 1h0m0s to 2h0m0s"}, told(grid, next))
	assert.Equal(t, []string{"reserved n/0+8 4h0m0s to 5h5m0s"}, told(grid, later), "its limit and grace, in whole steps")
	assert.Equal(t, []string{"maintenance n/0+8 8h0m0s to 9h0m0s"}, told(grid, 0))
	assert.Empty(t, told(grid, held))
	assert.Len(t, w.grid(around(time.Second)).Blocks, 1, "only what runs is within a second")
}

func TestARequestChoosesNodesAndIsChecked(t *testing.T) {
	w := watch(t, "nodes: [{name: n, count: 12, gpus: 2}]")
	w.submit(api.JobSpec{}, 24, time.Hour)
	w.until(0)
	grid := w.grid(api.GridRequest{First: "n9", Last: "n10"})
	assert.Equal(t, []string{"guaranteed n9/0+2 0s to 1h0m0s", "guaranteed n10/0+2 0s to 1h0m0s"}, told(grid, 1))
	assert.Empty(t, w.grid(api.GridRequest{First: "n99"}).Bands)
	for _, span := range []time.Duration{-time.Hour, time.Millisecond, occupancy.MaxSpan + time.Second} {
		_, err := w.past.Draft(w.State(), around(span), w.Now())
		assert.ErrorContains(t, err, "want from 1s to 7d")
	}
}

// large has 4,096 GPUs and 40 teams, and has been running a number of jobs for an hour.
func large(t testing.TB, jobs int) *watched {
	var teams []string
	for i := range 40 {
		teams = append(teams, fmt.Sprintf("{name: t%d, guaranteed: 60}", i))
	}
	w := watch(t, fmt.Sprintf("{nodes: [{name: n, count: 512, gpus: 8}], teams: [%s]}", strings.Join(teams, ", ")))
	random := rand.New(rand.NewPCG(1, 2))
	for range jobs {
		gpus, work := []float64{1, 1, 2, 4, 8, 16}[random.IntN(6)], time.Duration(1+random.IntN(8))*30*time.Minute
		w.submit(api.JobSpec{Team: fmt.Sprint("t", random.IntN(40))}, gpus, work)
	}
	w.until(time.Hour)
	return w
}

func TestLayersOfALargeClusterSumToWhatIsHeldAndFitOneMessage(t *testing.T) {
	w := large(t, 1500)
	grid := w.grid(around(time.Hour))
	require.Empty(t, grid.Blocks)
	require.Len(t, grid.Bands, 8)

	held := make([]float64, grid.Columns/2) // in each minute of the past
	add := func(gpus float64, from, to time.Time) {
		for minute := range held {
			at := start.Add(time.Duration(minute) * time.Minute)
			held[minute] += gpus * max(0, min(to.Sub(at), time.Minute)-max(from.Sub(at), 0)).Minutes()
		}
	}
	require.NoError(t, w.Drain())
	for _, run := range w.runs {
		add(float64(len(run.GPUs)), run.Start, run.End)
	}
	uses := map[api.Use]bool{}
	for minute, want := range held {
		sum := 0.0
		for _, band := range grid.Bands {
			for _, layer := range band.Layers {
				sum, uses[layer.Use] = sum+layer.GPUs[minute], true
			}
		}
		require.Greater(t, want, 3500.0)
		assert.InDelta(t, want, sum, 1, "minute %d", minute)
	}
	assert.Equal(t, map[api.Use]bool{api.UseGuaranteed: true, api.UseBorrowed: true, api.UsePlanned: true}, uses)
	message, err := json.Marshal(grid)
	require.NoError(t, err)
	assert.Less(t, len(message), oneMessage)
}

func TestTheMostBlocksWithTheLongestNamesFitOneMessage(t *testing.T) {
	w := watch(t, fmt.Sprintf("{nodes: [{name: n, count: 32, gpus: 8}], teams: [{name: %s}]}", strings.Repeat("t", 63)))
	submit := func() { w.submit(api.JobSpec{Name: strings.Repeat("<", 256)}, 1, time.Minute) }
	for range occupancy.MaxBlocks {
		submit()
	}
	require.NoError(t, w.Drain())
	grid := w.grid(around(time.Hour))
	require.Len(t, grid.Blocks, occupancy.MaxBlocks)
	message, err := json.Marshal(grid)
	require.NoError(t, err)
	assert.Less(t, len(message), oneMessage)

	submit()
	require.NoError(t, w.Drain())
	assert.NotZero(t, w.grid(around(time.Hour)).Columns, "one more makes layers")
}

func BenchmarkGridOf4096GPUsWith10000Waiting(b *testing.B) {
	w := large(b, 1000)
	for i := len(w.State().Waiting); i < 10_000; i++ {
		w.submit(api.JobSpec{Team: fmt.Sprint("t", i%40)}, float64(int(1)<<(i%5)), time.Duration(1+i%8)*30*time.Minute)
	}
	b.Run("draft", func(b *testing.B) { // for which the gateway holds its lock
		for b.Loop() {
			_, err := w.past.Draft(w.State(), around(12*time.Hour), w.Now())
			require.NoError(b, err)
		}
	})
	b.Run("whole", func(b *testing.B) {
		var message []byte
		for b.Loop() {
			message, _ = json.Marshal(w.grid(around(12 * time.Hour)))
		}
		b.ReportMetric(float64(len(message))/1024, "KiB")
	})
}
