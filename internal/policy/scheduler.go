package policy

import (
	"time"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

// Scheduler makes the solver's decisions. It remembers only when it last planned ahead, which is safe to forget.
type Scheduler struct {
	bookedStep int64
	bookedJobs api.JobID // all up to this one were considered
	advice     Bookings
}

// Outcome is a decision. Round is nil if it did not come to deciding on the present.
type Outcome struct {
	Events []event.Event
	Wake   time.Time
	Round  *Round
}

// Next makes a decision of at most limit events. It is to be called again once they are in the state.
func (sc *Scheduler) Next(s *state.State, now time.Time, limit int) Outcome {
	if len(s.Waiting) == 0 {
		return Outcome{Events: Refresh(s, now, limit)}
	}
	if sc.bookingDue(s, now) {
		if events := sc.book(s, now); len(events) > 0 {
			return Outcome{Events: events[:min(limit, len(events))]}
		}
	}
	round := Decide(s, now)
	if round.Quiet() {
		round.events = round.reserveOverdue()
	}
	return Outcome{Events: round.Commit(limit), Wake: round.wake(), Round: round}
}

// wake is the next instant at which time alone can change the round, or zero if there is none.
func (r *Round) wake() (wake time.Time) {
	by := func(t time.Time) {
		if t.After(r.now) && (wake.IsZero() || t.Before(wake)) {
			wake = t
		}
	}
	for _, c := range r.queue {
		by(c.RetryAt)
		by(c.EarliestStart)
		by(c.Queued.Add(r.patience(c) - c.Waited))
		if c.Reservation != nil {
			by(c.Reservation.Start)
			by(c.Reservation.Start.Add(staleAfter))
		}
		if timed(c.Job, r.now) {
			by(r.now.Truncate(StepLength).Add(StepLength))
		}
	}
	for _, grant := range r.state.Grants {
		by(grant.From)
		by(grant.Until)
	}
	for _, job := range r.state.Running {
		if restartable(job) {
			by(latest(job.Attempt.Started, job.Attempt.Allocated).Add(r.minRuntime(job)))
		}
	}
	return wake
}
