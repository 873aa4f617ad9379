package schedule

import (
	"cmp"
	"math"
	"slices"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/services/solver/planner"
)

// evict makes room for a slice among others, by the rights of an owner or a higher tier, and reports whether room is
// on its way. Nothing is pinned: such a job is tried before its victims in every round, and keeps its seat that way.
func (r *Round) evict(c *candidate, claim claim, ask planner.Job) bool {
	if claim.guarantor == nil && !claim.interactive && claim.tier > api.Critical || c.EarliestStart.After(r.Now) {
		return false
	}
	var best seat
	var losers []int
	least := math.Inf(1)
	for _, sp := range r.splits {
		if !r.admits(sp, c, ask.Nodes) {
			continue
		}
		if slice, victims, harm := r.cheapestSeat(sp, c, claim); harm < least {
			best, losers, least = seat{split: sp, slice: slice}, victims, harm
		}
	}
	if best.split == nil || !r.sit(c, best, ask) {
		return false
	}
	for i, t := range best.tenants {
		if slices.Contains(losers, t.running) {
			v := r.victimAt(t.running)
			best.tenants[i].leaving = true
			r.events = append(r.events, displacement(&v, c.ID, r.right(&claim, &v)))
		}
	}
	c.reason = api.WaitReclaiming
	r.cover(c, claim, best.node)
	return true
}

// cheapestSeat takes away every tenant that the claim may displace, and then spares those that it can, the dearest first.
// The harm is infinite if that is not enough, or if it takes them all: the planner clears whole GPUs.
func (r *Round) cheapestSeat(sp *split, c *candidate, claim claim) (slice api.Slice, victims []int, harm float64) {
	var kept, open []tenant
	harms := map[int]float64{}
	for _, t := range sp.staying() {
		if t.running != noHold {
			v := r.victimAt(t.running)
			if right := r.right(&claim, &v); right == event.Reclaim || right == event.Outrank {
				open, harms[t.running] = append(open, t), r.harm(&v)
				continue
			}
		}
		kept = append(kept, t)
	}
	slices.SortStableFunc(open, func(a, b tenant) int { return cmp.Compare(harms[b.running], harms[a.running]) })
	for _, t := range open {
		if _, _, spared := sp.fit(c.Slice, append(slices.Clip(kept), t)); spared {
			kept = append(kept, t)
		} else {
			victims, harm = append(victims, t.running), harm+harms[t.running]
		}
	}
	slice, _, fits := sp.fit(c.Slice, kept)
	if !fits || len(kept) == 0 && sp.device.MIG == nil {
		harm = math.Inf(1)
	}
	return slice, victims, harm
}
