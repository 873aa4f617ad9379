// Package advisor asks HiGHS how good a plan could be and, where the problem is small enough, for the best one.
// HiGHS runs in a child process, so that its crash, absence or slowness costs nothing but the advice.
package advisor

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/allotproject/allot/services/solver/advisor/highs"
	"github.com/allotproject/allot/services/solver/planner"
)

// Subcommand is the argument with which a program must call [Answer].
const Subcommand = "advise"

// overrun, and a quarter of the limit, is how much longer the child may take: HiGHS does not keep time exactly.
const overrun = 2 * time.Second

// Question is a problem to advise on.
type Question struct {
	Problem *planner.Problem
	// Plan is any plan of the planner's for the problem. The advice is about plans that serve as much demand.
	Plan  planner.Plan
	Limit time.Duration
	// Exact solves the full program however long it takes to prove, within the limit. By default only small ones are.
	Exact bool
	// Cold keeps Plan from HiGHS, to measure what it does alone.
	Cold bool
}

// Advice is what HiGHS found out.
type Advice struct {
	// Bound is a [planner.Score] that no plan can exceed. It ignores the order of classes, and takes victims to be gone.
	Bound float64
	// Hint is the best plan that HiGHS has, for [planner.Options]; nil unless it worked on the full program.
	Hint *planner.Plan
}

// reply is one message from the child. Each improves on the one before.
type reply struct {
	Advice
	Failure string
}

// Advisor starts a child process for each question.
type Advisor struct {
	// Executable calls [Answer] when it is given [Subcommand].
	Executable string
}

// Self is the advisor of a program that is its own child.
func Self() (Advisor, error) {
	executable, err := os.Executable()
	return Advisor{executable}, err
}

// Advise blocks for at most a quarter and two seconds more than the question's limit, or until ctx ends.
// If the child dies after it has given a first bound, that is the advice. Without HiGHS the error is [highs.ErrMissing].
func (a Advisor) Advise(ctx context.Context, q Question) (Advice, error) {
	limited, cancel := context.WithTimeout(ctx, q.Limit+q.Limit/4+overrun)
	defer cancel()
	q.Problem = forChild(q.Problem)
	last, err := a.ask(limited, q)
	switch {
	case ctx.Err() != nil:
		return Advice{}, ctx.Err()
	case last == nil && limited.Err() != nil:
		return Advice{}, fmt.Errorf("HiGHS found no bound in %s", q.Limit)
	case last == nil:
		return Advice{}, fmt.Errorf("the HiGHS process gave no answer: %w", err)
	case last.Failure == highs.ErrMissing.Error():
		return Advice{}, highs.ErrMissing
	case last.Failure != "":
		return Advice{}, errors.New(last.Failure)
	}
	return last.Advice, nil
}

// ask returns the child's last reply, if any, and why there were no more.
func (a Advisor) ask(ctx context.Context, q Question) (*reply, error) {
	child := exec.CommandContext(ctx, a.Executable, Subcommand)
	var replies, complaints bytes.Buffer
	child.Stdout, child.Stderr = &replies, &complaints
	// The pipe stays open until the child has ended: it takes the pipe's end as this process's.
	questions, err := child.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := child.Start(); err != nil {
		return nil, err
	}
	sendErr := gob.NewEncoder(questions).Encode(q)
	ended := child.Wait()

	var last *reply
	for decoder := gob.NewDecoder(&replies); ; {
		var next reply
		if err := decoder.Decode(&next); err != nil {
			complaint, _, _ := strings.Cut(complaints.String(), "\n")
			return last, fmt.Errorf("%w %s", cmp.Or(ended, sendErr, err), complaint)
		}
		last = &next
	}
}

// forChild relaxes a problem: any hold that some job may displace is gone.
func forChild(p *planner.Problem) *planner.Problem {
	relaxed := *p
	relaxed.Holds, relaxed.Jobs = slices.Clone(p.Holds), slices.Clone(p.Jobs)
	var previous []int
	for i := range relaxed.Jobs {
		j := &relaxed.Jobs[i]
		if shared := len(j.Victims) > 0 && len(j.Victims) == len(previous) && &j.Victims[0] == &previous[0]; !shared {
			for _, h := range j.Victims {
				relaxed.Holds[h] = planner.Hold{}
			}
		}
		previous, j.Victims = j.Victims, nil
		if j.Nodes != nil && len(j.Nodes) == 0 { // gob would make that nil, which is all nodes
			j.Latest = -1
		}
	}
	return &relaxed
}
