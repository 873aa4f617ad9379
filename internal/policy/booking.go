package policy

import (
	"cmp"
	"slices"
	"time"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/planner"
	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

const (
	// Jobs are booked from this long before their earliest start.
	bookingHorizon = 7 * 24 * time.Hour
	// maxBooked bounds the jobs that are planned together, and maxEffort the search's moves.
	maxBooked    = 500
	effortPerJob = 500
	maxEffort    = 50_000
)

// Bookings say where and when timed jobs are to run.
type Bookings map[api.JobID]event.Reservation

// timed jobs have their GPUs planned ahead and promised. Runtimes are too uncertain to do that for all.
func timed(job *state.Job, now time.Time) bool {
	switch {
	case job.Tier == api.Opportunistic, job.CancelledBy != "", job.EarliestStart.After(now.Add(bookingHorizon)):
		return false
	case job.Reservation != nil:
		return job.Reservation.Purpose == event.Timed
	}
	return !job.Deadline.IsZero() || job.EarliestStart.After(now)
}

// Advise offers a plan for the next booking to start from. It is checked like any other.
func (sc *Scheduler) Advise(bookings Bookings) { sc.advice = bookings }

// bookingDue is true for a new timed job, and once a timestep while any is left out or late.
func (sc *Scheduler) bookingDue(s *state.State, now time.Time) bool {
	return !s.Pause.Paused && slices.ContainsFunc(s.Waiting, func(job *state.Job) bool {
		if !timed(job, now) {
			return false
		}
		unsettled := job.Reservation == nil || job.Reservation.Start.Before(now.Truncate(StepLength))
		return sc.advice != nil || job.Reservation == nil && job.ID > sc.bookedJobs || unsettled && Step(now) != sc.bookedStep
	})
}

// book searches from the last plan, and returns the reservations that change.
func (sc *Scheduler) book(s *state.State, now time.Time) (events []event.Event) {
	b := NewBooking(s, now)
	options := planner.Options{Effort: min(effortPerJob*len(b.jobs), maxEffort), Seed: uint64(Step(now)), Hint: &b.Current}
	if advised := b.plan(sc.advice); planner.Score(&b.Problem, advised) > planner.Score(&b.Problem, b.Current) {
		options.Hint = &advised
	}
	bookings := b.Bookings(planner.Solve(&b.Problem, options))
	for _, id := range b.jobs {
		next, before := bookings[id], event.Reservation{}
		if r := s.Waiting.Find(id).Reservation; r != nil {
			before = r.Reservation
		}
		if !next.Start.Equal(before.Start) || !slices.Equal(next.Parts, before.Parts) {
			next.Purpose = event.Timed
			events = append(events, &event.JobReserved{Job: id, Reservation: next})
		}
	}
	sc.bookedStep, sc.bookedJobs, sc.advice = Step(now), s.LastJob, nil
	return events
}

// Booking is the problem of placing the timed jobs. It holds no part of the state, so it can be solved at leisure.
type Booking struct {
	Problem planner.Problem
	// Current is the plan that their reservations make.
	Current planner.Plan

	line     timeline
	nodes    []string
	jobs     []api.JobID
	earliest []time.Time
}

// NewBooking keeps each team's timed jobs within its guarantee, so that a deadline is no way around fair share.
// Borrowers are no obstacle to them.
func NewBooking(s *state.State, now time.Time) *Booking {
	st := NewStanding(s, now)
	jobs := slices.DeleteFunc(slices.Clone(s.Waiting), func(job *state.Job) bool { return !timed(job, now) })
	slices.SortStableFunc(jobs, func(a, b *state.Job) int { return cmp.Compare(a.Tier, b.Tier) })
	jobs = jobs[:min(len(jobs), maxBooked)]
	steps := horizonSteps
	for _, job := range jobs {
		steps = max(steps, int(latest(job.EarliestStart, now).Sub(now)/StepLength)+horizonSteps/4)
	}
	g := st.newGrid(evenSteps(now, steps), func(h *holder) time.Time {
		if h.guarantor == nil {
			return now
		}
		return now.Add(expected(h.Job, now))
	})
	g.addReservations(func(job *state.Job) bool { return job.Reservation.Purpose == event.Pinned })
	for i := range s.Running {
		if h := &st.holders[i]; h.guarantor != nil {
			g.problem.Holds[i].Groups = g.withinGuarantee(g.problem.Holds[i].Groups, h.team, jobs)
		}
	}

	b, current := &Booking{line: g.line}, Bookings{}
	for _, job := range jobs {
		g.problem.Jobs = append(g.problem.Jobs, g.timedTask(job, jobs))
		b.jobs, b.earliest = append(b.jobs, job.ID), append(b.earliest, job.EarliestStart)
		if job.Reservation != nil {
			current[job.ID] = job.Reservation.Reservation
		}
	}
	for _, node := range g.nodes {
		b.nodes = append(b.nodes, node.Name)
	}
	g.problem.Groups = g.limits.groups()
	b.Problem = g.problem
	b.Current = b.plan(current)
	return b
}

func (g *grid) timedTask(job *state.Job, all []*state.Job) planner.Job {
	from, length := latest(job.EarliestStart, g.now), expected(job, g.now)
	task := g.task(job, g.now)
	task.Groups = g.withinGuarantee(task.Groups, g.teamOf(job), all)
	task.Earliest, task.Latest = g.line.at(from), len(g.line)-1
	// It may start part of the way through its first step.
	task.Steps = int((from.Sub(g.line[task.Earliest]) + length + StepLength - 1) / StepLength)
	if last := latestStart(job); !last.IsZero() {
		task.Latest = g.line.at(last)
	}
	task.Class, task.Value = int(job.Tier), float64(job.Priority*job.GPUs)*length.Hours()
	return task
}

// withinGuarantee adds a group whose limit is the most that the team is guaranteed when any of the jobs may start.
func (g *grid) withinGuarantee(groups []int, t *team, jobs []*state.Job) []int {
	if g.bookable == nil {
		g.bookable = make([]int, len(g.teams.all))
		times := []time.Time{g.now}
		for _, grant := range g.state.Grants {
			if slices.ContainsFunc(jobs, func(job *state.Job) bool {
				return job.Team == grant.Team && state.InForce(grant.Grant, job.EarliestStart)
			}) {
				times = append(times, grant.From)
			}
		}
		for _, at := range times {
			for i, guarantee := range g.teams.guaranteesAt(g.state, at) {
				g.bookable[i] = max(g.bookable[i], guarantee.effective.total())
			}
		}
	}
	return g.limits.with(groups, limit{team: t.Name, gpus: g.bookable[t.index]})
}

// Bookings reads a plan of the problem.
func (b *Booking) Bookings(plan planner.Plan) Bookings {
	bookings := Bookings{}
	for i, at := range plan.Jobs {
		if !at.Placed() {
			continue
		}
		r := event.Reservation{Purpose: event.Timed, Start: latest(b.line[at.Start], b.earliest[i])}
		for _, p := range at.Parts {
			r.Parts = append(r.Parts, event.Part{Node: b.nodes[p.Node], GPUs: p.GPUs})
		}
		bookings[b.jobs[i]] = r
	}
	return bookings
}

// plan undoes [Booking.Bookings], leaving out what names a node that is gone.
func (b *Booking) plan(bookings Bookings) planner.Plan {
	plan := planner.Plan{Jobs: make([]planner.Placement, len(b.jobs))}
	for i, id := range b.jobs {
		at := planner.Placement{Start: b.line.at(bookings[id].Start)}
		for _, p := range bookings[id].Parts {
			at.Parts = append(at.Parts, part(slices.Index(b.nodes, p.Node), p.GPUs))
		}
		if !slices.ContainsFunc(at.Parts, func(p planner.Part) bool { return p.Node < 0 }) {
			plan.Jobs[i] = at
		}
	}
	return plan
}
