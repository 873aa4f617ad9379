// Package preemption decides how every attempt ends: when it gets notice and how much grace,
// and, once it has exited, whether its job waits again or is finished.
package preemption

import (
	"context"
	"time"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/runner"
	"github.com/allotproject/allot/internal/state"
)

// Run serves until ctx ends.
func Run(ctx context.Context, env runner.Env) error {
	return runner.Run(ctx, env, event.Preemption, core{})
}

// NewCore is the service without its I/O.
func NewCore() runner.Core { return core{} }

type core struct{}

func (core) Decide(s *state.State, now time.Time) (d runner.Decision) {
	for _, job := range s.Running {
		switch attempt := job.Attempt; {
		case d.Full():
			return d
		case attempt.Over():
			d.Add(conclude(job, now))
		case attempt.Notice == nil:
			watch(&d, job, now)
		}
	}
	for _, job := range s.Waiting {
		if job.CancelledBy != "" && !d.Full() {
			d.Add(cancelled(job, nil))
		}
	}
	return d
}

// watch gives notice to an attempt that must end.
func watch(d *runner.Decision, job *state.Job, now time.Time) {
	cause := job.Attempt.Cause // a gang that has lost a member is of no use
	if job.CancelledBy != "" {
		cause = event.Cancelled
	}
	if cause == "" && job.TimeLimit > 0 && !job.Attempt.Started.IsZero() {
		if limit := job.Attempt.Started.Add(job.TimeLimit.Std()); now.Before(limit) {
			d.WakeBy(limit)
		} else {
			cause = event.TimeLimit
		}
	}
	if cause != "" {
		d.Add(&event.AttemptStopping{AttemptID: job.AttemptID(), Cause: cause, Notice: job.Notice})
	}
}
