package preemption

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

// A job is retried after a fault, each time twice as late, until it has had maxFaults of them.
const (
	maxFaults    = 5
	firstBackoff = time.Second
)

// conclude decides what becomes of a job whose attempt has exited everywhere.
func conclude(job *state.Job, now time.Time) event.Event {
	attempt := job.Attempt
	culprit := attempt.Members[attempt.Culprit]
	code := new(culprit.Exit.Code)
	switch {
	case !slices.ContainsFunc(attempt.Members, func(m state.Member) bool { return m.Exit.Cause() != "" }):
		// The work is done, even if a notice was on its way.
		return &event.JobFinished{AttemptID: job.AttemptID(), State: api.Succeeded, ExitCode: code}
	case job.CancelledBy != "":
		return cancelled(job, code)
	case attempt.Cause == event.TimeLimit:
		return failed(job, code, fmt.Sprintf("it reached its time limit of %s", job.TimeLimit))
	case attempt.Cause == event.Failure:
		return failed(job, code, describe(culprit, len(attempt.Members) > 1))
	case attempt.Cause == event.Fault && job.Faults+1 >= maxFaults:
		return failed(job, nil, fmt.Sprintf("gave up after %d faults; the last: %s", maxFaults, describe(culprit, true)))
	case attempt.Cause == event.Fault:
		retry := now.Add(firstBackoff << job.Faults)
		return &event.JobRequeued{AttemptID: job.AttemptID(), Cause: event.Fault, Reason: describe(culprit, true), RetryAt: retry}
	}
	return &event.JobRequeued{AttemptID: job.AttemptID(), Cause: attempt.Cause, Reason: fmt.Sprintf("node %s shut down", culprit.Node)}
}

func describe(member state.Member, withNode bool) string {
	text := cmp.Or(member.Exit.Detail, fmt.Sprintf("exit status %d", member.Exit.Code))
	if withNode {
		text += " (on node " + member.Node + ")"
	}
	return text
}

func failed(job *state.Job, code *int, reason string) event.Event {
	return &event.JobFinished{AttemptID: job.AttemptID(), State: api.Failed, ExitCode: code, Reason: reason}
}

func cancelled(job *state.Job, code *int) event.Event {
	return &event.JobFinished{AttemptID: job.AttemptID(), State: api.Cancelled, ExitCode: code, Reason: "cancelled by " + job.CancelledBy}
}
