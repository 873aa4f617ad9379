package schedule

import (
	"slices"

	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/rules"
	"github.com/allotproject/allot/pkg/model/state"
)

// clearing is a pin with more victims than one decision holds. The rest must follow before anything else is decided,
// or the pin would look broken, and the GPUs that had come free would go back to the victims.
// The state does not say who they are: a solver that restarts meanwhile withdraws the pin, and chooses victims anew.
type clearing struct {
	pin     *event.JobReserved
	victims []event.AttemptDisplaced
}

// unfinished finds the clearing that is cut short when only so many of a round's events are kept.
func unfinished(events []event.Event, kept int) (c clearing) {
	for i, e := range events {
		switch e := e.(type) {
		case *event.JobReserved:
			if i >= kept {
				return c
			}
			c.pin = e
		case *event.AttemptDisplaced:
			if i >= kept && c.pin != nil && e.For == c.pin.Job {
				c.victims = append(c.victims, *e)
			}
		}
	}
	return c
}

// next displaces up to limit of the victims that still run, if the pin was stored and stands.
func (c *clearing) next(s *state.State, limit int) (events []event.Event) {
	if len(c.victims) == 0 {
		return nil
	}
	if job := s.Job(c.pin.Job); job != nil && rules.Pinned(job) && slices.Equal(job.Reservation.Parts, c.pin.Parts) {
		for _, victim := range c.victims {
			if job := s.Attempting(victim.AttemptID); job != nil && !job.Attempt.Ending() && len(events) < limit {
				events = append(events, &victim)
			}
		}
	}
	if len(events) == 0 {
		c.victims = nil
	}
	return events
}
