package planner_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/allotproject/allot/services/solver/planner"
	"github.com/allotproject/allot/services/solver/planner/plantest"
)

var (
	everything = plantest.Size{Steps: 10, Nodes: 5, Holds: 6, Services: 3, Jobs: 14, Victims: true}
	peaceful   = plantest.Size{Steps: 10, Nodes: 5, Holds: 3, Services: 2, Jobs: 14}
	tiny       = plantest.Size{Steps: 4, Nodes: 3, Holds: 1, Jobs: 5}
)

func TestMain(m *testing.M) {
	plantest.FixSeed()
	m.Run()
}

func TestEveryPlanIsFeasible(t *testing.T) {
	for name, size := range map[string]plantest.Size{
		"few nodes":            everything,
		"mostly victims":       {Steps: 3, Nodes: 3, Holds: 10, Jobs: 8, Victims: true},
		"over a word of nodes": {Steps: 4, Nodes: 140, Holds: 100, Services: 2, Jobs: 200},
	} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			p := plantest.Problems(size).Draw(t, "problem")
			require.NoError(t, plantest.Check(p, planner.Solve(p, planner.Options{})))
			require.NoError(t, plantest.Check(p, planner.Solve(p, planner.Options{Effort: 200})))
			require.NoError(t, plantest.Check(p, planner.FIFO(p)))
			require.NoError(t, plantest.Check(p, planner.Priority(p)))
		}))
	}
}

func TestNoJobCouldStartEarlier(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := plantest.Problems(peaceful).Draw(t, "problem")
		require.NoError(t, plantest.CheckSettled(p, planner.Solve(p, planner.Options{})))
		require.NoError(t, plantest.CheckSettled(p, planner.Solve(p, planner.Options{Effort: 200})))
	})
}

func TestSearchNeverLosesToWhereItStarts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := peaceful
		size.Services = 0
		p := plantest.Problems(size).Draw(t, "problem")
		hint := planner.Solve(p, planner.Options{Effort: 300, Seed: 1})
		got := plantest.Gains(p, planner.Solve(p, planner.Options{Budget: 1, Hint: &hint}))
		for _, start := range []planner.Plan{planner.Solve(p, planner.Options{}), planner.Priority(p), hint} {
			require.GreaterOrEqual(t, slices.Compare(got, plantest.Gains(p, start)), 0)
		}
	})
}

func TestTinyProblemsMatchBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := plantest.Problems(tiny).Draw(t, "problem")
		require.Equal(t, plantest.Gains(p, plantest.Optimum(p)), plantest.Gains(p, planner.Solve(p, planner.Options{Effort: 3000})))
	})
}

func TestHintFromAnotherProblemDoesNoHarm(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := plantest.Problems(everything).Draw(t, "problem")
		hint := planner.Solve(plantest.Problems(everything).Draw(t, "other"), planner.Options{})
		require.NoError(t, plantest.Check(p, planner.Solve(p, planner.Options{Effort: 20, Hint: &hint})))
	})
}

// A lone job displaces if and only if that lets it start, and needs each of its victims.
func TestVictimsAreEnoughAndNeeded(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := plantest.Problems(plantest.Size{Steps: 3, Nodes: 3, Holds: 8, Jobs: 1, Victims: true}).Draw(t, "problem")
		for i, at := range planner.Solve(p, planner.Options{}).Jobs {
			require.Equal(t, startsWithout(p, p.Jobs[i].Victims), at.Placed() && at.Start == 0)
			for k := range at.Displaces {
				fewer := at
				fewer.Displaces = slices.Delete(slices.Clone(at.Displaces), k, k+1)
				require.Error(t, plantest.Check(p, planner.Plan{Jobs: []planner.Placement{fewer}}))
			}
		}
	})
}

func startsWithout(p *planner.Problem, holds []int) bool {
	cleared := *p
	cleared.Holds, cleared.Jobs = slices.Clone(p.Holds), slices.Clone(p.Jobs)
	for _, h := range holds {
		cleared.Holds[h] = planner.Hold{}
	}
	cleared.Jobs[0].Value, cleared.Jobs[0].Latest = 1, min(0, p.Jobs[0].Latest)
	return plantest.Optimum(&cleared).Jobs[0].Placed()
}
