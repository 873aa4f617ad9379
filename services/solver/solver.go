// Package solver decides which job gets which GPUs, what is reserved, and who is displaced. The rules are package
// schedule's; this service applies them after every change, logs why jobs wait, and publishes the outlook.
package solver

import (
	"context"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/log/runner"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/services/solver/schedule"
)

// A job's reason for waiting is logged once it has waited a moment, and a change once its wait has grown by half, or
// reasonInterval has passed. So a short wait is divided about as well as a long one, and a flicker costs few events.
const (
	reasonDelay    = time.Second
	reasonInterval = 10 * time.Minute
)

// Run serves until ctx ends.
func Run(ctx context.Context, env runner.Env) error {
	c := &live{core: &core{}, metrics: newMetrics(env.Monitor.Metrics())}
	return runner.Run(ctx, env, event.Solver, c, c.publishOutlook, c.consultHiGHS)
}

// NewCore is the service without its I/O.
func NewCore() runner.Core { return &core{} }

type core struct {
	scheduler schedule.Scheduler
	rest      *rest
}

// rest is a round that changed nothing. It stands until the state's revision or the time says otherwise.
type rest struct {
	revision uint64
	until    time.Time
	unlogged []reason
}

type reason struct {
	job  api.JobID
	kind api.WaitReason
}

func (c *core) Decide(s *state.State, now time.Time) (d runner.Decision) {
	if r := c.rest; r == nil || r.revision != s.Revision || !r.until.IsZero() && !now.Before(r.until) {
		outcome := c.scheduler.Next(s, now, eventlog.MaxBatch)
		if c.rest = nil; len(outcome.Events) > 0 {
			return runner.Decision{Events: outcome.Events}
		}
		c.rest = newRest(s, outcome)
	}
	d.WakeBy(c.rest.until)
	c.rest.logReasons(&d, s, now)
	return d
}

func newRest(s *state.State, outcome schedule.Outcome) *rest {
	r := &rest{revision: s.Revision, until: outcome.Wake}
	if outcome.Round != nil {
		for job, kind := range outcome.Round.Reasons() {
			if kind != job.WaitReason {
				r.unlogged = append(r.unlogged, reason{job.ID, kind})
			}
		}
	}
	return r
}

func (r *rest) logReasons(d *runner.Decision, s *state.State, now time.Time) {
	for _, reason := range r.unlogged {
		job := s.Waiting.Find(reason.job)
		due := job.Submitted.Add(reasonDelay)
		if job.WaitReason != "" {
			due = job.WaitReasonAt.Add(min(max(reasonDelay, job.WaitReasonAt.Sub(job.Queued)/2), reasonInterval))
		}
		if job.WaitReason != reason.kind && !d.Full() && d.Due(due, now) {
			d.Add(&event.JobWaiting{Job: job.ID, Reason: reason.kind})
		}
	}
}
