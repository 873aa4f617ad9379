package policy

import (
	"time"

	"github.com/allotproject/allot/internal/instant"
)

// alarm keeps the first of the times to come that it is told of.
type alarm struct{ now, wake time.Time }

func (a *alarm) wakeBy(t time.Time) {
	if t.After(a.now) && (a.wake.IsZero() || t.Before(a.wake)) {
		a.wake = t
	}
}

func (a *alarm) wakeIn(d time.Duration) {
	if d > 0 {
		a.wakeBy(a.now.Add(d))
	}
}

// due reports whether a time has come, and otherwise asks to be woken then.
func (a *alarm) due(t time.Time) bool {
	a.wakeBy(t)
	return !t.After(a.now)
}

// wake sets an alarm for the next instant at which time alone can change the round.
func (r *Round) wake(a *alarm) {
	a.wakeBy(r.stagingWake)
	for i := range r.queue.byID {
		c := &r.queue.byID[i]
		a.wakeIn(c.forbears)
		a.wakeIn(r.patience(c) - c.waited)
	}
	for _, c := range r.queue.special {
		a.wakeBy(c.RetryAt)
		a.wakeBy(c.EarliestStart)
		if c.Reservation != nil {
			a.wakeBy(r.dueAt(c.Job))
			a.wakeBy(c.Reservation.Start.Add(staleAfter))
		}
		if timed(c.Job, r.now) {
			a.wakeBy(c.EarliestStart.Add(staleAfter))
			a.wakeBy(r.now.Truncate(StepLength).Add(StepLength))
		}
	}
	for _, grant := range r.state.Grants {
		a.wakeBy(grant.From)
		a.wakeBy(grant.Until)
	}
	for _, job := range r.state.Running {
		if restartable(job) {
			a.wakeBy(instant.Latest(job.Attempt.Started, job.Attempt.Allocated).Add(r.minRuntime(job)))
		}
	}
}
