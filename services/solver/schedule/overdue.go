package schedule

import (
	"cmp"
	"slices"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/quota"
	"github.com/allotproject/allot/pkg/model/rules"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/services/solver/planner"
)

// A job is overdue once it has waited some multiple of its own length, within these bounds.
const (
	patienceFactor = 6
	leastPatience  = time.Hour
	// The upper bound goes from the first of these to the second as the last week's queue grows to crowded, as a share
	// of the cluster. Where little waits, a reservation delays few others; where much does, it would only pass the wait on.
	calmPatience = 6 * time.Hour
	mostPatience = 4 * 24 * time.Hour
	crowded      = 0.2
)

const (
	// maxOverdue bounds these reservations, of which a team has one at a time, since each keeps GPUs from others.
	maxOverdue = 4
	// A reservation that its job could not take up in this long rested on a wrong guess, and is planned again.
	staleAfter = time.Hour
)

func (r *Round) patience(c *candidate) time.Duration {
	return min(max(patienceFactor*c.remaining, leastPatience), r.longestPatience)
}

func (r *Round) overdue(c *candidate) bool {
	return c.waited >= r.patience(c) && c.Tier != api.Opportunistic
}

// longestPatience goes by the queue up to its last change, so that time alone does not move it.
func longestPatience(s *state.State) time.Duration {
	queue := s.Queue.GPUHours(time.UnixMilli(s.Queue.Since)) / state.UsageWindow.Hours() / float64(max(1, s.GPUs))
	return max(calmPatience, time.Duration(min(1, queue/crowded)*float64(mostPatience)))
}

// reserveOverdue promises GPUs to the job that has waited longest for its length, if one has waited too long.
// Short and small jobs go first otherwise, so this is what keeps the others from starving.
func (r *Round) reserveOverdue() []event.Event {
	var overdue []*candidate
	var served []*quota.Team
	for _, c := range r.queue.where(func(c *candidate) bool { return !c.plain && c.Reservation != nil || r.starving(c) }) {
		switch reservation := c.Reservation; {
		case reservation == nil:
			overdue = append(overdue, c)
		case reservation.Purpose != event.Overdue:
		case r.Now.Sub(reservation.Start) >= staleAfter && !c.lacksRoom():
			return []event.Event{withdrawal(c.Job, r.Now)} // it could not use the GPUs, so it must not keep them from others
		case r.Now.Sub(reservation.Start) >= staleAfter:
			return r.reserve(c)
		default:
			served = append(served, c.team)
		}
	}
	lateness := func(c *candidate) float64 { return float64(c.waited) / float64(r.patience(c)) }
	slices.SortStableFunc(overdue, func(a, b *candidate) int { return cmp.Compare(lateness(b), lateness(a)) })
	for _, c := range overdue {
		if len(served) >= maxOverdue {
			break
		}
		if !slices.Contains(served, c.team) {
			if events := r.reserve(c); events != nil {
				return events
			}
			served = append(served, c.team)
		}
	}
	return nil
}

func (r *Round) starving(c *candidate) bool {
	beyondLimit := c.limit != nil && c.GPUs > c.limit.GPUs
	return r.overdue(c) && c.Replica == nil && c.Slice.MIG == "" && c.Deadline.IsZero() && c.lacksRoom() && !beyondLimit
}

// reserve finds the earliest time at which the work in a job's way will have ended or can be displaced.
func (r *Round) reserve(c *candidate) []event.Event {
	line := nextDay(r.Now)
	g := r.newGrid(line, func(h *quota.Holder) time.Time {
		left := rules.Expected(h.Job, r.Now)
		if givesWay(h, h.Owner == c.team, c.Tier) {
			left = min(left, r.minRuntime(h.Job)-h.Attempt.Ran(r.Now))
		}
		return r.Now.Add(min(left, line.last().Sub(r.Now))) // so that there is always a place, at the horizon
	})
	g.addReservations(func(job *state.Job) bool { return job != c.Job })
	g.addPlaces()
	g.addWindows(len(r.windowsBefore(c.Job)))
	ask := g.ask(c.Job, r.Now.Add(rules.Expected(c.Job, r.Now)))
	ask.Earliest, ask.Latest = 1, len(line)-1

	reserved := &event.JobReserved{Job: c.ID, Reservation: event.Reservation{Purpose: event.Overdue, Start: r.Now}}
	if at := planner.NewPass(new(g.finish())).Place(&ask); at.Placed() {
		reserved.Start, reserved.Parts = line[at.Start], g.namedParts(at.Parts)
	} else if c.Reservation == nil {
		return nil
	}
	return []event.Event{reserved}
}
