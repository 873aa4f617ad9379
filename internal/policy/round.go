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

// maxFruitless bounds a round's searches for victims that find none, among jobs that are not owed any.
const maxFruitless = 32

// Round is one decision about the present.
type Round struct {
	*grid
	pass  *planner.Pass
	queue queue

	longestPatience time.Duration

	victims     []victim
	victimLists map[claim][]int
	fruitless   int

	anyRoom  *freeRoom
	narrowed map[narrowing][]int // nodes
	cordons  bool                // some node has any

	isTrial      bool
	trial        *Round // see inTrial
	destinations map[*candidate]destination
	stagingWake  time.Time

	placements map[*candidate]planner.Placement
	starts     []*candidate
	events     []event.Event // other than allocations
}

// Decide works out which jobs start now, and who must make way for them.
func Decide(s *state.State, now time.Time) *Round {
	r := NewStanding(s, now).newRound()
	r.serve()
	for _, c := range r.queue.special {
		if c.cold {
			r.blameData(c)
		}
	}
	if r.Quiet() {
		r.defragment()
	}
	if r.Quiet() {
		r.part()
	}
	if r.Quiet() {
		r.pair()
	}
	return r
}

func (r *Round) serve() {
	r.honourReservations()
	r.serveOwners()
	r.serveBorrowers()
}

// Quiet reports whether the round changes nothing.
func (r *Round) Quiet() bool { return len(r.starts)+len(r.events) == 0 }

func (st *Standing) newRound() *Round {
	r := &Round{
		queue: st.newQueue(), longestPatience: longestPatience(st.state), victimLists: map[claim][]int{},
		placements: map[*candidate]planner.Placement{}, destinations: map[*candidate]destination{},
	}
	r.cordons = slices.ContainsFunc(st.state.Nodes, func(node *state.Node) bool { return len(node.Closures) > 0 })
	r.grid = st.newGrid(st.presentLine(), func(h *holder) time.Time { return st.now.Add(expected(h.Job, st.now)) })
	for _, job := range r.addReservations(func(*state.Job) bool { return true }) {
		r.events = append(r.events, withdrawal(job, st.now))
	}
	for _, p := range r.queue.peers {
		r.limits.of(p.first.Job, p.first.team)
	}
	if len(r.line) > 1 {
		r.addPlaces()
	}
	r.problem = r.finish()
	r.pass = planner.NewPass(&r.problem)
	return r
}

// serveOwners takes the jobs that wholly fit a guarantee, by tier and then the least assured team first.
func (r *Round) serveOwners() {
	assurance := make([]float64, len(r.teams.all))
	for i, t := range r.teams.all {
		assurance[i] = t.account.Assurance(r.now)
	}
	owners := r.queue.where(func(c *candidate) bool { return !c.tried && r.owed(c) })
	slices.SortStableFunc(owners, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(a.Tier, b.Tier), cmp.Compare(assurance[a.team.index], assurance[b.team.index]))
	})
	for _, c := range owners {
		if r.owed(c) { // those before it may have filled the guarantee
			r.try(c)
		}
	}
}

func (r *Round) serveBorrowers() {
	for _, c := range r.queue.special {
		if !c.tried && c.Slice.MIG != "" && r.overdue(c) {
			r.try(c)
		}
	}
	blocked := map[plight]*candidate{}
	for _, c := range r.queue.inTurn {
		if !c.tried {
			r.tryUnlessHopeless(c, blocked)
		}
	}
}

func (r *Round) owed(c *candidate) bool {
	guarantor, _ := r.guarantorOf(c.peers.first)
	return guarantor != nil
}

// guarantorOf finds the nearest guarantee with room for all of a job, and the set of models that it has room in.
func (r *Round) guarantorOf(c *candidate) (guarantor *team, models uint64) {
	for t := c.team; t != nil && c.Tier != api.Opportunistic; t = t.parent {
		for m, model := range r.teams.models {
			if (m == anyModel || suits(c.Job, model)) && c.Amount() <= r.roomFor(c, t, m) {
				models |= 1 << m
			}
		}
		if models != 0 {
			return t, models
		}
	}
	return nil, 0
}

// roomFor counts as room what the team's own lower tiers fill, since they will be the borrowers once the job runs.
// With guarantees by model, that might be room on the wrong one.
func (r *Round) roomFor(c *candidate, t *team, m int) event.Milli {
	room := t.room(m)
	for tier := c.Tier + 1; t == c.team && len(r.teams.models) == 1 && tier < api.Opportunistic; tier++ {
		room += t.byTier[tier]
	}
	return room
}

// try starts a job on free GPUs, or else clears some for it, or else notes what is in its way.
func (r *Round) try(c *candidate) {
	if r.queue.arrays.throttled(c.Job) {
		c.tried, c.reason = true, api.WaitThrottle
		return
	}
	claim := r.claimOf(c)
	c.tried, c.owner = true, claim.guarantor != nil
	task := r.task(c.Job, r.now.Add(c.stay))
	if !c.Preemptible && c.GPUs > 0 {
		if task.Models = r.firmModels(c); task.Models == nil {
			c.reason = api.WaitGuarantee
			return
		}
	}
	hold, reserved := r.reservations[c.ID]
	if reserved {
		r.pass.Lift(hold)
		if !r.dueAt(c.Job).After(r.now) {
			claim.reserved = c.Job
		}
	}
	defer r.setAsideBorrowersReservations(c)()

	at := r.place(c, claim, task)
	switch {
	case !at.Placed():
		if r.block(c, at); reserved {
			r.pass.Restore(hold)
		}
		return
	case len(at.Displaces) > 0, c.EarliestStart.After(r.now):
		r.displace(c, at, func(v *victim) event.Right { return r.right(&claim, v) })
	default:
		r.start(c, at)
	}
	delete(r.reservations, c.ID)
	r.moveIn(c.Job, at.Parts)
	r.queue.arrays.place(c.Job)
	r.cover(c, claim, at.Parts[0].Node)
}

func (r *Round) place(c *candidate, claim claim, task planner.Job) planner.Placement {
	if len(c.Data) > 0 {
		return r.placeNearData(c, claim, task)
	}
	return r.placeGPUs(c, claim, task)
}

func (r *Round) placeGPUs(c *candidate, claim claim, task planner.Job) planner.Placement {
	if c.Sliced() {
		return r.placeSlice(c, claim, task)
	}
	at := r.placeAsReserved(c, claim, task)
	if !at.Placed() && c.Replica != nil {
		at = r.placeClearOfPromises(c, task)
	}
	if !at.Placed() {
		at = r.placeDisplacing(claim, task)
	}
	return at
}

func (r *Round) placeDisplacing(claim claim, task planner.Job) planner.Placement {
	at := r.pass.Place(&task)
	owed := claim.guarantor != nil || claim.reserved != nil || claim.interactive
	switch {
	case at.Placed(), at.Obstacle == planner.NoNode, task.GPUs == 0, !owed && r.fruitless >= maxFruitless:
		return at
	case at.Obstacle == planner.OverLimit && r.limits.all[at.Group].stopping > 0:
		return at // room is on its way
	}
	if task.Victims = r.victimsOf(claim); len(task.Victims) > 0 {
		if at = r.pass.Place(&task); !at.Placed() && !owed {
			r.fruitless++
		}
	}
	return at
}

func (r *Round) start(c *candidate, at planner.Placement) {
	r.placements[c], c.reason, r.starts = at, "", append(r.starts, c)
	for _, p := range at.Parts {
		r.free[p.Node] -= p.GPUs
	}
	r.anyRoom = nil
	if c.Sliced() && c.seat == nil {
		r.open(c, at.Parts[0].Node)
	}
}

// displace gives notice to a job's victims, and pins their GPUs to it so that nobody else takes them.
func (r *Round) displace(c *candidate, at planner.Placement, right func(*victim) event.Right) {
	r.placements[c], c.reason = at, cmp.Or(r.heldBack(c.Job), api.WaitReclaiming)
	r.events = append(r.events, r.pinEvent(c.ID, at.Parts))
	for _, hold := range at.Displaces {
		if i, running := slices.BinarySearchFunc(r.victims, hold, func(v victim, hold int) int { return v.hold - hold }); running {
			if sp := r.victims[i].split; sp != nil {
				sp.closed, sp.cleared = true, true
			}
			for _, v := range r.victims[i].jobs() {
				r.events = append(r.events, displacement(&v, c.ID, right(&v)))
			}
		}
	}
}

// cover charges a placed job to its guarantee, for the sake of those that come after it in the round.
func (r *Round) cover(c *candidate, claim claim, node int) {
	if !c.Preemptible {
		c.team.firm = append(c.team.firm, c.Job)
	}
	m := r.teams.modelIndex(r.problem.Nodes[node].Model)
	if t := claim.guarantor; t != nil && c.Amount() <= r.roomFor(c, t, m) {
		t.cover(c.Amount(), m)
	}
}
