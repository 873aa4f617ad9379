package advisor

import (
	"context"
	"encoding/gob"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/allotproject/allot/services/solver/advisor/highs"
	"github.com/allotproject/allot/services/solver/advisor/highs/highstest"
	"github.com/allotproject/allot/services/solver/planner"
	"github.com/allotproject/allot/services/solver/planner/plantest"
)

// TestMain lets the test binary be its own child.
func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == Subcommand {
		if Answer(os.Stdin, os.Stdout) != nil {
			os.Exit(1)
		}
		return
	}
	plantest.FixSeed()
	m.Run()
}

// inProcess returns each advice in turn, without the cost of a child.
func inProcess(t *rapid.T, p *planner.Problem, plan planner.Plan) []Advice {
	var all []Advice
	q := Question{Problem: forChild(p), Plan: plan, Limit: time.Minute, Exact: true}
	require.NoError(t, advise(q, func(a Advice) error {
		all = append(all, a)
		return nil
	}))
	return all
}

func TestBoundIsNeverBelowAFeasibleScore(t *testing.T) {
	highstest.Require(t)
	rapid.Check(t, func(t *rapid.T) {
		p := plantest.Problems(plantest.Size{Steps: 5, Nodes: 4, Holds: 4, Services: 2, Jobs: 7, Victims: true}).Draw(t, "problem")
		searched := planner.Score(p, planner.Solve(p, planner.Options{Effort: 300}))
		for _, advice := range inProcess(t, p, planner.Solve(p, planner.Options{})) {
			require.GreaterOrEqual(t, advice.Bound+1e-4, searched)
		}
	})
}

func TestExactPlansReachTheBound(t *testing.T) {
	highstest.Require(t)
	rapid.Check(t, func(t *rapid.T) {
		p := plantest.Problems(plantest.Size{Steps: 4, Nodes: 3, Holds: 1, Services: 1, Jobs: 5}).Draw(t, "problem")
		for i := range p.Jobs {
			p.Jobs[i].Class = 0
		}
		all := inProcess(t, p, planner.Solve(p, planner.Options{}))
		exact := all[len(all)-1]
		plan := planner.Solve(p, planner.Options{Budget: 1, Hint: exact.Hint})
		require.NoError(t, plantest.Check(p, plan))
		require.InDelta(t, exact.Bound, planner.Score(p, plan), 1e-4)
		if len(p.Services) == 0 {
			require.InDelta(t, planner.Score(p, plantest.Optimum(p)), exact.Bound, 1e-4)
		}
	})
}

// question has a best score of 6, which the constructive pass misses.
func question() Question {
	p := &planner.Problem{Steps: 1, Nodes: []planner.Node{{Resources: planner.Resources{GPUs: 4}}}}
	for _, j := range []struct{ gpus, value int }{{3, 5}, {2, 3}, {2, 3}} {
		p.Jobs = append(p.Jobs, planner.Job{Resources: planner.Resources{GPUs: j.gpus}, Steps: 1, Value: float64(j.value)})
	}
	return Question{Problem: p, Plan: planner.Solve(p, planner.Options{}), Limit: time.Minute}
}

func TestAdviceComesFromAChild(t *testing.T) {
	highstest.Require(t)
	self, err := Self()
	require.NoError(t, err)
	q := question()
	advice, err := self.Advise(t.Context(), q)
	require.NoError(t, err)
	assert.InDelta(t, 6, advice.Bound, 1e-6)
	assert.InDelta(t, 6, planner.Score(q.Problem, *advice.Hint), 0)

	q.Problem.Jobs[1].Nodes = []int{} // which must not reach the child as "any"
	q.Plan = planner.Solve(q.Problem, planner.Options{})
	advice, err = self.Advise(t.Context(), q)
	require.NoError(t, err)
	assert.InDelta(t, 5, advice.Bound, 1e-4)

	t.Setenv(highs.LibraryVariable, "/nowhere")
	_, err = self.Advise(t.Context(), q)
	assert.ErrorContains(t, err, "/nowhere")
}

func script(t *testing.T, body string) Advisor {
	path := filepath.Join(t.TempDir(), "child")
	require.NoError(t, os.WriteFile(path, []byte("#!/bin/sh\n"+body), 0o700))
	return Advisor{path}
}

func TestCrashCostsOnlyTheAdvice(t *testing.T) {
	_, err := script(t, "echo out of luck >&2; kill -KILL $$").Advise(t.Context(), question())
	assert.ErrorContains(t, err, "out of luck")
}

func TestCancelKillsTheChild(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := script(t, "exec sleep 3600").Advise(ctx, question())
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestChildEndsWithItsParent(t *testing.T) {
	questions, parent := io.Pipe()
	unread, replies := io.Pipe() // so the answer never finishes
	defer unread.Close()
	go func() { parent.CloseWithError(gob.NewEncoder(parent).Encode(question())) }()
	assert.ErrorContains(t, Answer(questions, replies), "parent has gone")
}
