// Package audit checks a log against what must hold whatever has failed. It shares only the fold with the services.
package audit

import (
	"fmt"
	"slices"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
)

// Audit goes through a log from its start. The zero value has seen nothing.
type Audit struct {
	State state.State
	// Faults are what must never happen. Skipped counts the messages that were no events, which every reader passes over.
	Faults  []string
	Skipped int
	Format  int

	held map[string][]api.Assignment // by node, until it reports their exits
}

// Add checks the next event.
func (a *Audit) Add(e event.Event) {
	s := &a.State
	a.Format = max(a.Format, e.Head().Version)
	if answer, ok := e.(event.Answerer); ok && answer.Answered().Request <= s.LastRequest {
		a.fault(e, "request %d is answered twice, or out of order", answer.Answered().Request)
	}
	switch e := e.(type) {
	case *event.Skipped:
		a.Skipped++
	case *event.JobAdmitted:
		if e.Job != s.LastJob+1 {
			a.fault(e, "job %d is admitted after job %d", e.Job, s.LastJob)
		}
	case *event.JobFinished:
		if s.Job(e.Job) == nil {
			a.fault(e, "job %d finishes twice, or was never admitted", e.Job)
		}
	case *event.Allocation:
		a.allocate(e)
	case *event.AttemptExited:
		if held := a.held[e.Node]; len(held) > 0 {
			a.held[e.Node] = slices.DeleteFunc(held, func(hold api.Assignment) bool { return event.Assigned(hold) == e.AttemptID })
		}
	}
	s.Apply(e)
}

func (a *Audit) fault(e event.Event, format string, args ...any) {
	a.Faults = append(a.Faults, fmt.Sprintf("event %d: ", e.Head().Seq)+fmt.Sprintf(format, args...))
}

func (a *Audit) allocate(e *event.Allocation) {
	node := a.State.Nodes.Find(e.Node)
	if node == nil || node.State == api.NodeLeft { // no agent is there to run it, or to report an exit
		return
	}
	if a.held == nil {
		a.held = map[string][]api.Assignment{}
	}
	for _, next := range e.Assignments {
		if slices.ContainsFunc(node.Allocated, func(old api.Assignment) bool { return event.Assigned(old) == event.Assigned(next) }) {
			continue
		}
		for _, gpu := range next.GPUs {
			if other := overbooked(gpu, next, a.held[e.Node]); other != 0 {
				a.fault(e, "%s is given to job %d while job %d holds it", gpu, next.Job, other)
			}
		}
		a.held[e.Node] = append(a.held[e.Node], next)
	}
}

// overbooked names a job that is in an assignment's way on a GPU, other than one that it is meant to share that with.
func overbooked(gpu string, next api.Assignment, held []api.Assignment) api.JobID {
	taken := next.Slice.Milli
	for _, hold := range held {
		if !slices.Contains(hold.GPUs, gpu) || hold.Job == next.Joins {
			continue
		}
		sameInstance := next.Slice.MIG != "" && next.Slice.Start == hold.Slice.Start
		if taken += hold.Slice.Milli; next.Slice.Milli == 0 || hold.Slice.Milli == 0 || sameInstance || next.Slice.MIG == "" && taken > int(event.Whole) {
			return hold.Job
		}
	}
	return 0
}
