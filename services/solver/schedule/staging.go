package schedule

import (
	"cmp"
	"slices"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/rules"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/pkg/text/instant"
	"github.com/allotproject/allot/services/solver/planner"
)

const (
	// stageAhead is how long before a start its data is staged.
	stageAhead = 6 * time.Hour
	// stagedJobs bounds the head of the queue that is laid out for that.
	stagedJobs = 128
)

// anyStaging reports whether there is data to see to even if no job waits.
func anyStaging(s *state.State) bool {
	return s.Staging.LastOrder > 0 && slices.ContainsFunc(s.Nodes, func(node *state.Node) bool { return len(node.Data.Ordered) > 0 }) ||
		slices.ContainsFunc(s.Services, func(v *state.Service) bool { return len(growsWith(v).Terms.Data) > 0 })
}

// growsWith is the revision of a service's future replicas.
func growsWith(v *state.Service) state.Revision {
	return v.Revision(cmp.Or(v.Proven.Number, v.Latest.Number))
}

// stage orders data to where jobs would start now, then to where GPUs are promised, and then to where the queue is
// likely to start. Those that come first get the sources' turns, and keep their room in the caches.
func (r *Round) stage() []event.Event {
	if !anyStaging(r.State) && !slices.ContainsFunc(r.queue.special, func(c *candidate) bool { return len(c.Data) > 0 }) {
		return nil
	}
	o := newOrders(r.stock())
	for _, reserved := range []bool{true, false} {
		for _, c := range r.queue.special {
			if r.destinations[c].nodes != nil && reserved == (c.Reservation != nil) {
				o.bring(o.of(c.Job), r.destinations[c])
			}
		}
	}
	for _, c := range r.queue.special {
		if r.stageable(c) && c.Reservation != nil {
			r.bringAhead(o, o.of(c.Job), c.Reservation.Reservation)
		}
	}
	for _, v := range r.State.Services {
		for i := 0; i < len(v.Places) && len(growsWith(v).Terms.Data) > 0; i++ {
			r.bringAhead(o, o.ofService(v), event.Reservation{Start: v.Places[i].From, Parts: []event.Part{{Node: v.Places[i].Node}}})
		}
	}
	r.bringToPlan(o)
	r.stagingWake = o.alarm.Wake
	return o.events()
}

// stageable leaves out a job that waits for others, since they may be making its data.
func (r *Round) stageable(c *candidate) bool {
	return len(c.Data) > 0 && c.CancelledBy == "" && !c.Blocked() && (!r.State.Pause.Paused || c.Replica != nil) && r.State.Stopped(c.Job) == ""
}

func (r *Round) bringAhead(o *orders, d *datasets, promise event.Reservation) {
	if o.alarm.Due(promise.Start.Add(-stageAhead)) {
		o.bring(d, destination{nodes: nodesOfParts(r.locate(promise))})
	}
}

// unplanned reports whether a job's data has nowhere to go yet, other than where that has failed.
func (r *Round) unplanned(c *candidate) bool {
	if !r.stageable(c) || c.Reservation != nil {
		return false
	}
	d := r.stock().of(c.Job)
	return (r.destinations[c].nodes == nil || slices.ContainsFunc(r.destinations[c].nodes, func(n int) bool { return d.warmth[n] == failing })) &&
		(c.lacksRoom() || c.reason == api.WaitEarliestStart || c.reason == api.WaitDataMissing) &&
		slices.ContainsFunc(d.warmth, func(w warmth) bool { return w >= failing })
}

// bringToPlan lays the queue out by its guessed runtimes.
func (r *Round) bringToPlan(o *orders) {
	var head []*candidate
	for _, c := range r.queue.inTurn {
		if len(head) < stagedJobs && (r.unplanned(c) || c.Reservation == nil && (c.lacksRoom() || r.destinations[c].nodes != nil)) {
			head = append(head, c)
		}
	}
	for len(head) > 0 && !r.unplanned(head[len(head)-1]) {
		head = head[:len(head)-1]
	}
	if len(head) == 0 {
		return
	}
	o.alarm.WakeBy(r.Now.Truncate(rules.StepLength).Add(rules.StepLength))
	line := evenSteps(r.Now.Truncate(rules.StepLength), rules.StepLength, int(stageAhead/rules.StepLength))
	g := r.guessedGrid(line)
	g.addWindows(0)
	for _, c := range head {
		g.limits.of(c.Job, c.team)
	}
	pass := planner.NewPass(new(g.finish()))
	for _, c := range head {
		var nodes []int
		switch {
		case c.EarliestStart.After(line.last()):
		case c.Slice.MIG == "":
			nodes = nodesOfParts(g.plan(pass, c.Job).Parts)
		case len(c.Data) > 0: // instances are not planned ahead
			nodes = g.warmest(c.Job)
		}
		if r.unplanned(c) {
			o.bring(o.of(c.Job), destination{nodes: nodes})
		}
	}
}

// plan takes a warmer node unless a colder one comes free much sooner, since a guess is not worth a copy.
func (g *grid) plan(pass *planner.Pass, job *state.Job) (at planner.Placement) {
	ask := g.guessedAsk(job)
	if len(job.Data) == 0 {
		return pass.Place(&ask)
	}
	nodes := ask.Nodes
	for _, wait := range []time.Duration{15 * time.Minute, time.Hour, stageAhead} {
		ask.Latest = g.line.at(instant.Latest(job.EarliestStart, g.Now).Add(wait))
		for _, least := range []warmth{warming, tepid, cold} {
			ask.Nodes = g.warmNodes(job, nodes, least)
			if at = pass.Place(&ask); at.Placed() {
				return at
			}
		}
	}
	if len(ask.Nodes) == 0 { // it has failed everywhere, and must be tried again somewhere
		ask.Nodes = g.warmNodes(job, nodes, failing)
		return pass.Place(&ask)
	}
	return at
}

func nodesOfParts(parts []planner.Part) (nodes []int) {
	for _, p := range parts {
		nodes = append(nodes, p.Node)
	}
	return nodes
}
