package chargeback_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/lab/sim"
	"github.com/allotproject/allot/pkg/api"
)

const (
	halfOff   = "prices: {default: 2, borrowed_discount_percent: 50, rates: [{model: H100, price: 10}]}\n"
	twoModels = "nodes: [{name: a, count: 3, gpus: 8, model: A100}, {name: h, count: 3, gpus: 8, model: H100}]\n"
)

func on(model, team string, gpus float64) api.JobSpec {
	return api.JobSpec{Team: team, GPUs: &gpus, GPUModels: []string{model}}
}

// forAnHour runs jobs side by side.
func forAnHour(t *testing.T, teams string, jobs ...api.JobSpec) *world {
	w := newWorld(t, midMonth, twoModels+halfOff+"teams: "+teams)
	for _, job := range jobs {
		require.True(t, w.runs(w.submit(job, sim.Program{Work: time.Hour})))
	}
	w.run(2 * time.Hour)
	return w
}

func TestOnlyTheGPUsBeyondAGuaranteeAreDiscounted(t *testing.T) {
	const eight = "[{name: a, guaranteed: 8}]"
	for name, tc := range map[string]struct {
		teams string
		jobs  []api.JobSpec
		want  []string // each job's borrowed hours and cost
	}{
		"a gang":                   {eight, []api.JobSpec{on("A100", "a", 9)}, []string{"1 17"}},
		"over two nodes of a gang": {"[{name: a, guaranteed: 6}]", []api.JobSpec{on("A100", "a", 17)}, []string{"11 23"}},
		"a second job":             {eight, []api.JobSpec{on("A100", "a", 6), on("A100", "a", 4)}, []string{"0 12", "2 6"}},
		"a later job that fits":    {eight, []api.JobSpec{on("A100", "a", 9), on("A100", "a", 2)}, []string{"3 15", "0 4"}},
		"a fraction":               {"[{name: a, guaranteed: 1}]", []api.JobSpec{on("A100", "a", 0.75), on("A100", "a", 0.5)}, []string{"0 1.5", "0.25 0.75"}},
		"the dearest first":        {eight, []api.JobSpec{on("A100", "a", 8), on("H100", "a", 2)}, []string{"2 14", "0 20"}},
		"a model's guarantee": {
			"[{name: a, guaranteed: 1, models: [{model: H100, guaranteed: 4}]}]",
			[]api.JobSpec{on("H100", "a", 6), on("A100", "a", 1)}, []string{"1 55", "1 1"},
		},
		"a child before its parent": {
			"[{name: lab, guaranteed: 10}, {name: a, parent: lab, guaranteed: 8}]",
			[]api.JobSpec{on("A100", "lab", 4), on("A100", "a", 9)}, []string{"2 6", "1 17"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, row := range forAnHour(t, tc.teams, tc.jobs...).usage(api.UsageRequest{By: []api.Grouping{api.ByJob}}).Rows {
				got = append(got, string(row.Borrowed+" "+row.Cost))
			}
			assert.Equal(t, tc.want, got)
		})
	}
}

func TestOneMoreGPUNeverCostsLess(t *testing.T) {
	const teams = "[{name: a, guaranteed: 5, models: [{model: H100, guaranteed: 2}, {model: A100, guaranteed: 1}]}]"
	r := rand.New(rand.NewPCG(5, 6))
	for range 20 {
		jobs := make([]api.JobSpec, 3)
		for i := range jobs {
			jobs[i] = on([]string{"A100", "H100"}[r.IntN(2)], "a", float64(1+r.IntN(6)))
		}
		more, i := slices.Clone(jobs), r.IntN(len(jobs))
		more[i].GPUs = new(*jobs[i].GPUs + 1)
		before, after := forAnHour(t, teams, jobs...).statement("").Total, forAnHour(t, teams, more...).statement("").Total
		require.True(t, exact(after).GreaterThan(exact(before)), "%s, and then %s for %s", before, after, encoded(t, more))
	}
}
