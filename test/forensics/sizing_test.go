package forensics

import (
	"strings"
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

func sized(t *testing.T, sizing cluster.Sizing) *world {
	w, _ := newWorld(t, cluster.Config{Nodes: nodes(1), Teams: []cluster.Team{{Name: "lab", Sizing: sizing}, {Name: cluster.DefaultTeam, Parent: "lab"}}})
	return w
}

// try submits a job that stays held.
func (w *world) try(user string, spec api.JobSpec) (*event.JobAdmitted, error) {
	spec.Command, spec.Hold = []string{"job"}, true
	answer, err := sim.Request(w.Cluster, user, op.Submit, spec)
	admitted, _ := answer.(*event.JobAdmitted)
	return admitted, err
}

func (w *world) advice(spec api.JobSpec) string {
	w.t.Helper()
	admitted, err := w.try(cluster.Admin, spec)
	require.NoError(w.t, err)
	return strings.Join(admitted.Advice, "\n")
}

func on(count float64) api.JobSpec { return api.JobSpec{Name: "bert", GPUs: gpus(count)} }

func TestAsFastOnFewerGPUs(t *testing.T) {
	for name, c := range map[string]struct {
		onFour, onEight []int
		want            string
	}{
		"as fast":        {[]int{4, 4, 4}, []int{4, 4, 4}, "your last 6 runs were as fast on 4 GPUs as on 8 (1h against 1h), so ask for --gpus 4"},
		"it scales":      {[]int{8, 8, 8}, []int{4, 4, 4}, ""},
		"too few runs":   {[]int{4, 4}, []int{4, 4, 4}, ""},
		"different work": {[]int{1, 4, 9}, []int{4, 4, 4}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := sized(t, cluster.Sizing{})
			for count, runs := range map[float64][]int{4: c.onFour, 8: c.onEight} {
				for _, spans := range runs {
					w.run(on(count), spans, healthy)
				}
			}
			assert.Equal(t, c.want, w.advice(on(8)))
			assert.Empty(t, w.advice(on(4)))
		})
	}
}

func TestAJustificationAlwaysGetsTheJobIn(t *testing.T) {
	w := sized(t, cluster.Sizing{Mode: cluster.SizingJustify})
	for range 3 {
		w.run(on(8), 1, usesOneGPU)
	}
	_, err := w.try(cluster.Admin, on(8))
	require.ErrorContains(t, err, "your last 3 runs used only 1 of their 8 GPUs")
	require.ErrorContains(t, err, "--justify")

	_, err = w.try("another", on(8))
	require.NoError(t, err)
	assert.Empty(t, w.advice(api.JobSpec{Name: "gpt", GPUs: gpus(8)}))
	assert.Empty(t, w.advice(on(1)))

	justified := on(8)
	justified.Justify = "it now uses DDP"
	admitted, err := w.try(cluster.Admin, justified)
	require.NoError(t, err)
	assert.Equal(t, "it now uses DDP", admitted.Justification)

	w.run(justified, 1, healthy)
	assert.Empty(t, w.advice(on(8)), "one run that uses them ends the advice")
}

func TestAdviceOnMemoryTimeAndFractions(t *testing.T) {
	w := sized(t, cluster.Sizing{})
	for range 3 {
		w.run(on(1), 4, func(n int, e *event.AttemptMeasured) {
			stalled(func(*event.Phase) {})(n, e)
			e.PeakMemoryMiB = 10 << 10
		})
	}
	large, small := on(1), on(1)
	large.Memory, large.TimeLimit = 200<<10, api.Duration(24*time.Hour)
	small.Memory, small.TimeLimit = 4<<10, api.Duration(30*time.Minute)
	assert.Regexp(t, `--memory 15G rather than 200G\n.*--gpus 0.5 should do\n.*--time-limit 2h15m`, w.advice(large))
	assert.Regexp(t, `4G is likely too little\n.*30m is likely too short`, w.advice(small))
}

func TestGPUsThatAllStallAreNotTooMany(t *testing.T) {
	w := sized(t, cluster.Sizing{Mode: cluster.SizingJustify})
	for range 3 {
		w.run(on(2), 1, func(_ int, e *event.AttemptMeasured) {
			keepBusy(e, 2, 0.06)
			*e.GPUs[1].BusyMS, e.Stalled = *e.GPUs[0].BusyMS*2/3, phase(1, 0.06)
		})
	}
	assert.Empty(t, w.advice(on(2)))
}

func TestAdviceOnMemoryNeedsNoUtilization(t *testing.T) {
	w := sized(t, cluster.Sizing{})
	for range 3 {
		w.run(on(1), 1, func(_ int, e *event.AttemptMeasured) { e.Samples, e.PeakMemoryMiB = 180, 10<<10 })
	}
	large := on(1)
	large.Memory = 200 << 10
	assert.Equal(t, "your last 3 runs took at most 10G of memory, so ask for --memory 15G rather than 200G", w.advice(large))
}

func TestAdviceOnFailures(t *testing.T) {
	w := sized(t, cluster.Sizing{})
	for _, code := range []int{0, 1, 1, 1} {
		_, err := w.Submit(cluster.Admin, on(8), sim.Program{Work: 2 * time.Minute, ExitCode: code})
		require.NoError(t, err)
		w.pass(time.Hour)
	}
	assert.Equal(t, "3 of your last 4 runs failed, typically after 2m", w.advice(on(8)))
}

func TestAdviceOnCheckpoints(t *testing.T) {
	w := sized(t, cluster.Sizing{})
	sweep := on(8)
	sweep.Tier = new(api.Opportunistic)
	for range 3 {
		_, err := w.Submit(cluster.Admin, sweep, sim.Program{Work: 4*time.Hour + time.Minute, SavesEvery: time.Hour})
		require.NoError(t, err)
		w.pass(90 * time.Minute)
		w.submit(api.JobSpec{Tier: new(api.Critical)}, time.Minute)
		w.pass(6 * time.Hour)
	}
	assert.Regexp(t, "saved their work about every 1h.* and still lost 1h30m", w.advice(sweep))
}

func TestDefaultsAreSetOnlyWhereATeamWantsThem(t *testing.T) {
	for _, wanted := range []bool{false, true} {
		w := sized(t, cluster.Sizing{Defaults: &wanted})
		for range 3 {
			w.run(on(2), 4, healthy)
		}
		admitted, err := w.try(cluster.Admin, on(2))
		require.NoError(t, err)
		if !wanted {
			assert.Zero(t, admitted.TimeLimit)
			assert.Zero(t, admitted.Needs)
			continue
		}
		assert.Equal(t, api.Duration(135*time.Minute), admitted.TimeLimit)
		assert.Equal(t, api.Needs{Memory: 15 << 10, GPUMemory: 9 << 10}, admitted.Needs)
		assert.Len(t, admitted.Advice, 3)

		w.submit(on(2), 5*time.Hour) // and is stopped by its default
		w.pass(6 * time.Hour)
		assert.Empty(t, w.advice(on(2)))
	}
}
