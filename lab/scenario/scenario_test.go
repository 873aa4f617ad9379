package scenario

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/text/document"
	"github.com/allotproject/allot/services/solver/planner"
)

const (
	oneNode = "nodes: [{name: n, gpus: 4}]\n"
	grid    = "step: 1h\nhorizon: 3h\n" + oneNode
)

func TestMistakesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"horizon: 3h\n" + oneNode:                                        "step: got 0s",
		"step: 2h\nhorizon: 3h\n" + oneNode:                              "day.yaml:2: horizon: got 3h; want one or more whole steps of 2h",
		"step: 1s\nhorizon: 1d\n" + oneNode:                              "86400 steps is over the limit of 4096",
		"step: 1h\nhorizon: 3h":                                          "nodes: missing",
		"step: 1m\nhorizon: 1d\nnodes: [{name: n, count: 512, gpus: 8}]": "4096 GPUs × 1440 steps is over the limit",
		"step: 1h\nhorizon: 3h\nnodes: [{name: n, gpus: 8, cpus: -1}]":   "nodes[0].cpus: got -1",

		grid + "services: [{name: s, demand: [1, 2]}]":                    "services[0].demand: has 2 numbers; want one for each of the 3 steps",
		grid + "services: [{name: s, demand: [1, -2, 1]}]":                "services[0].demand[1]: got -2",
		grid + "services: [{name: s, demand: [4000000, 4000000, 1]}]":     "adds up to more than the limit",
		grid + "services: [{name: s, demand: [1, 1, 1], max_swaps: -1}]":  "services[0].max_swaps: got -1",
		grid + "jobs: [{duration: 1h}]":                                   "jobs[0].name: missing",
		grid + `jobs: [{name: "a\e[2J", duration: 1h}]`:                   "no control characters",
		grid + "jobs: [{name: a}]":                                        "day.yaml:4: jobs[0].duration: got 0s",
		grid + "jobs: [{name: a, duration: 1h}, {name: a, duration: 1h}]": `jobs[1].name: two are named "a"`,
		grid + "jobs: [{name: a, duration: 1h, gpus: 0}]":                 "jobs[0].gpus: got 0; want 1 to 16384",
		grid + "jobs: [{name: a, duration: 1h, arrival: -1h}]":            "jobs[0].arrival",
		grid + "jobs: [{name: a, duration: 1h, priority: -1}]":            "jobs[0].priority",
		grid + "jobs: [{name: a, duration: 1h, kind: traning}]":           `did you mean "training"?`,
	} {
		_, err := document.Parse[File]("day.yaml", []byte(text))
		assert.ErrorContains(t, err, want)
	}
	tooMany := "jobs: [" + strings.Repeat("{},", MaxJobs+1) + "]"
	_, err := document.Parse[File]("day.yaml", []byte(grid+tooMany))
	assert.ErrorContains(t, err, "jobs: 50001 is over the limit")
}

func TestResult(t *testing.T) {
	f, err := document.Parse[File]("day.yaml", []byte(grid+`
services: [{name: s, demand: [5, 1, 0]}]
jobs:
  - {name: rounded, gpus: 3, duration: 61m, arrival: 1m, priority: 2.5}
  - {name: wide, gpus: 5, duration: 1h}
  - {name: hurried, duration: 1h, arrival: 30m, deadline: 90m}
  - {name: crowded-out, gpus: 2, duration: 1h}
  - {name: endless, duration: 50000d}
`))
	require.NoError(t, err)
	assert.Equal(t, &Result{
		Jobs:     []PlacedJob{{"rounded", 1, []string{"n/0", "n/1", "n/2"}}},
		Services: []ServedService{{"s", [][]string{{"n/3", "n/2", "n/1", "n/0"}, {"n/3"}, {}}, []int{1, 0, 0}}},
		Unplaced: []UnplacedJob{
			{"wide", "no node, or set of nodes of one model and fabric, has 5 GPUs"},
			{"hurried", "it arrives at 30m and runs for 1h, so in steps of 1h it cannot end by its deadline, 1h30m"},
			{"crowded-out", "other work leaves no room for 2 GPUs for 1h between 0s and the horizon, 3h"},
			{"endless", "it arrives at 0s and runs for 50000d, so in steps of 1h it cannot end by the horizon, 3h"},
		},
		Value: 15, Utilization: 0.9167,
	}, f.Result(planner.Solve(f.Problem(), planner.Options{})))
}

func TestNoGPUIsNamedTwice(t *testing.T) {
	for _, name := range []string{"scale-64.json", "mixed-hardware.yaml"} {
		f, err := Read("../../examples/scenarios/" + name)
		require.NoError(t, err)
		r := f.Result(planner.Solve(f.Problem(), planner.Options{Effort: 500}))
		jobs, held := f.JobsByName(), make([][]string, f.Steps())
		for _, j := range r.Jobs {
			require.Len(t, j.GPUs, jobs[j.Name].Size())
			for step := range f.StepsIn(jobs[j.Name].Duration) {
				held[j.StartStep+step] = append(held[j.StartStep+step], j.GPUs...)
			}
		}
		for step, gpus := range held {
			for i, s := range r.Services {
				require.Len(t, s.GPUs[step], f.Services[i].Demand[step]*f.Services[i].Size())
				gpus = append(gpus, s.GPUs[step]...)
			}
			slices.Sort(gpus)
			require.Equal(t, slices.Compact(slices.Clone(gpus)), gpus, "step %d", step)
		}
	}
}
