package schedule

import (
	"slices"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/services/solver/planner"
)

// A job with data starts only on warm nodes. If it cannot, a trial round, in which data is no obstacle, shows where it
// would have started, which is where its data is staged, or else what it is really waiting for.

// usable is the least warmth of the nodes that the round gives out.
func (r *Round) usable() warmth {
	if r.isTrial {
		return failing
	}
	return warm
}

// inTrial is a job as it fares in the trial round.
func (r *Round) inTrial(c *candidate) (*candidate, planner.Placement) {
	if r.trial == nil {
		r.trial = r.newTrial()
	}
	same := r.trial.queue.inTurn[c.place]
	return same, r.trial.placements[same]
}

// newTrial has the same queue as the round, in the same order.
func (r *Round) newTrial() *Round {
	st := newFooting(r.State, r.Now)
	st.stocked = r.stock()
	trial := st.newRound(queue{})
	trial.isTrial = true
	trial.serve()
	for _, e := range trial.events { // a slice that displaces others has no placement
		if e, ok := e.(*event.AttemptDisplaced); ok {
			victim, _ := r.State.Running.Search(e.Job)
			waiting, _ := r.State.Waiting.Search(e.For)
			if c := &trial.queue.byID[waiting]; !trial.placements[c].Placed() {
				trial.placements[c] = planner.Placement{Parts: []planner.Part{part(trial.splitOf[victim].node, 0)}, Displaces: []int{victim}}
			}
		}
	}
	return trial
}

// placeNearData displaces nobody while GPUs are free elsewhere, nor on the strength of a copy that was last checked
// before the job came. A replica, and a job whose reservation is due, have no time for either.
func (r *Round) placeNearData(c *candidate, claim claim, ask planner.Job) planner.Placement {
	if r.isTrial {
		return r.placeAsIfStaged(c, claim, ask)
	}
	reason := c.reason
	at, settled := r.placeAmong(c, reason, claim.gently(), ask, ask.Nodes)
	if !settled && len(ask.Nodes) > 0 {
		switch {
		case c.Replica != nil || claim.reserved != nil:
			at, settled = r.placeAmong(c, reason, claim, ask, ask.Nodes)
		case !r.startsOnceStaged(c):
			at, settled = r.placeAmong(c, reason, claim, ask, r.checkedFor(c.Job, ask.Nodes))
		}
	}
	c.cold = !settled && reason == ""
	return at
}

// placeAsIfStaged takes free GPUs before any victim's, and warmer nodes before colder. Where staging has failed comes last.
func (r *Round) placeAsIfStaged(c *candidate, displacing claim, ask planner.Job) (at planner.Placement) {
	reason, settled := c.reason, false
	for _, ladder := range [][]warmth{{warm, warming, tepid, cold}, {failing}} {
		for _, claim := range []claim{displacing.gently(), displacing} {
			tried := -1
			for _, least := range ladder {
				nodes := r.warmNodes(c.Job, ask.Nodes, least)
				if len(nodes) == tried {
					continue
				}
				if at, settled = r.placeAmong(c, reason, claim, ask, nodes); settled {
					return at
				}
				tried = len(nodes)
			}
		}
		if len(r.warmNodes(c.Job, ask.Nodes, cold)) == len(ask.Nodes) {
			break
		}
	}
	return at
}

// placeAmong reports whether the job has a place, or one is on its way.
func (r *Round) placeAmong(c *candidate, reason api.WaitReason, claim claim, ask planner.Job, nodes []int) (planner.Placement, bool) {
	c.reason, c.limit, ask.Nodes = reason, nil, nodes
	at := r.placeGPUs(c, claim, ask)
	return at, at.Placed() || c.reason == api.WaitReclaiming
}

func (c claim) gently() claim {
	c.gentle = true
	return c
}

func (r *Round) startsOnceStaged(c *candidate) bool {
	trial, at := r.inTrial(c)
	d := r.stock().of(c.Job)
	return trial.reason == "" && !r.holdsData(c.Job, at.Parts) &&
		!slices.ContainsFunc(at.Parts, func(p planner.Part) bool { return d.warmth[p.Node] == failing })
}

func (r *Round) holdsData(job *state.Job, parts []planner.Part) bool {
	return len(job.Data) == 0 || !slices.ContainsFunc(parts, func(p planner.Part) bool { return r.stock().of(job).warmth[p.Node] < warm })
}

// checkedFor keeps the nodes whose copies were compared with their sources after a job was submitted.
func (r *Round) checkedFor(job *state.Job, nodes []int) []int {
	unchecked := func(n int) bool {
		d := r.stock().of(job)
		return slices.ContainsFunc(d.needs, func(need event.Need) bool { return !d.holdsSince(r.nodes[n], need, job.Submitted) })
	}
	if !slices.ContainsFunc(nodes, unchecked) {
		return nodes
	}
	return slices.DeleteFunc(slices.Clone(nodes), unchecked)
}

func (d *datasets) holdsSince(node *state.Node, need event.Need, since time.Time) bool {
	reading := d.reading(node, need)
	return reading != nil && !reading.Checked.Before(since)
}

// destination is where a job would start now but for its data.
type destination struct {
	nodes []int
	// since is when a copy must have been checked, if the job would displace others.
	since time.Time
}

// blameData gives a job that found no warm node its real reason.
func (r *Round) blameData(c *candidate) {
	trial, at := r.inTrial(c)
	d, able := r.stock().of(c.Job), r.warmest(c.Job)
	c.reason, c.limit, c.window = trial.reason, trial.limit, trial.window
	switch r.destinations[c] = r.destinationOf(c.Job, at); {
	case r.destinations[c].nodes != nil:
		c.reason = api.WaitStaging
	case at.Placed(): // it got GPUs only as others of the trial did
		c.reason = api.WaitCapacity
	case c.reason != api.WaitNoNode && c.reason != api.WaitResources, r.capacityFor(c.Job) < c.GPUs:
	case able == nil && slices.Contains(d.warmth, unable):
		c.reason = api.WaitDataMissing
	case slices.ContainsFunc(able, func(n int) bool { return d.warmth[n] == congested }):
		c.reason = api.WaitStaging
	}
	if r.stock().missing(d.needs) != nil && (c.reason == api.WaitStaging || !slices.Contains(d.warmth, warm)) {
		c.reason = api.WaitDataMissing
	}
}

// destinationOf has no nodes unless some of a placement's lack the data.
func (r *Round) destinationOf(job *state.Job, at planner.Placement) (to destination) {
	if to.nodes = nodesOfParts(at.Parts); len(at.Displaces) > 0 && job.Replica == nil {
		to.since = job.Submitted
	}
	if r.holdsData(job, at.Parts) && (to.since.IsZero() || len(r.checkedFor(job, to.nodes)) == len(to.nodes)) {
		return destination{}
	}
	return to
}
