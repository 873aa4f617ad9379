package advisor

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/allotproject/allot/services/solver/advisor/highs"
	"github.com/allotproject/allot/services/solver/planner"
)

// Sizes of the full program, in terms.
const (
	smallProgram = 60_000 // worth a try unasked
	hugeProgram  = 20_000_000
)

// smallLimit is the time spent on a small full program unasked.
const smallLimit = 2 * time.Second

// Answer is the child's side of [Advisor.Advise]. It returns when it is done or when in ends, which means that the
// parent has; the process must then exit, since HiGHS cannot be stopped.
func Answer(in io.Reader, out io.Writer) error {
	var q Question
	if err := gob.NewDecoder(in).Decode(&q); err != nil {
		return fmt.Errorf("reading the question: %w", err)
	}
	done := make(chan error, 2)
	go func() {
		_, _ = io.Copy(io.Discard, in)
		done <- errors.New("the parent has gone")
	}()
	go func() {
		replies := gob.NewEncoder(out)
		err := advise(q, func(a Advice) error { return replies.Encode(reply{Advice: a}) })
		if err != nil {
			err = replies.Encode(reply{Failure: err.Error()})
		}
		done <- err
	}()
	return <-done
}

// advise tells the quick bound of the pooled relaxation, and then what the full program adds to it.
func advise(q Question, tell func(Advice) error) error {
	deadline := time.Now().Add(q.Limit)
	library, err := highs.Load()
	if err != nil {
		return err
	}
	size := fullSize(q.Problem)
	if q.Exact && size > hugeProgram {
		return fmt.Errorf("too large to solve exactly: the program has about %d terms, and the limit is %d", size, hugeProgram)
	}
	g := newGrid(q.Problem, q.Plan)
	advice := Advice{}
	if advice.Bound, err = g.pooledBound(library, time.Until(deadline)); err != nil {
		return err
	}
	if err := tell(advice); err != nil {
		return err
	}
	proved := advice.Bound <= planner.Score(q.Problem, q.Plan)+1e-4
	if !q.Exact && (proved || size > smallProgram) {
		return nil
	}
	limit := time.Until(deadline)
	if !q.Exact {
		limit = min(limit, smallLimit)
	}
	full := newFullProgram(g, q.Plan)
	solution, err := library.Maximize(&full.Program, highs.Options{Limit: limit, WarmStart: !q.Cold})
	if err != nil || solution.Values == nil {
		return nil //nolint:nilerr // the first bound stands
	}
	return tell(Advice{Bound: min(advice.Bound, solution.Bound), Hint: full.plan(solution.Values)})
}
