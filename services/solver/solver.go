// Package solver decides which job gets which GPUs, and when. Policy states the problem and the planner solves it;
// this package commits the plan's present as allocations, and publishes its future as an outlook.
package solver

import (
	"context"
	"time"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/policy"
	"github.com/allotproject/allot/internal/runner"
	"github.com/allotproject/allot/internal/state"
)

// A job's reason for waiting is logged once it has waited a moment, and then no more often than reasonInterval.
const (
	reasonDelay    = time.Second
	reasonInterval = time.Minute
)

// Run serves until ctx ends.
func Run(ctx context.Context, env runner.Env) error {
	return runner.Run(ctx, env, event.Solver, core{}, publishOutlook)
}

// NewCore is the service without its I/O.
func NewCore() runner.Core { return core{} }

type core struct{}

func (core) Decide(s *state.State, now time.Time) (d runner.Decision) {
	allocations := newAllocations(s)
	if len(s.Waiting) == 0 {
		allocations.write(&d, now)
		return d
	}
	verdict := policy.Decide(s, now)
	for i, job := range verdict.Jobs {
		if placement := verdict.Plan.Jobs[i]; placement.Placed() {
			allocations.start(job, placement.Parts, verdict.Nodes)
		}
	}
	allocations.write(&d, now)
	logReasons(&d, s, verdict, now)
	return d
}

func logReasons(d *runner.Decision, s *state.State, verdict *policy.Verdict, now time.Time) {
	for _, job := range s.Waiting {
		if job.RetryAt.After(now) {
			d.WakeBy(job.RetryAt)
		}
		reason := verdict.Reason(job)
		if reason == "" || reason == job.WaitReason || d.Full() {
			continue
		}
		due := job.Submitted.Add(reasonDelay)
		if job.WaitReason != "" {
			due = job.WaitReasonAt.Add(reasonInterval)
		}
		if due.After(now) {
			d.WakeBy(due)
		} else {
			d.Add(&event.JobWaiting{Job: job.ID, Reason: reason})
		}
	}
}
