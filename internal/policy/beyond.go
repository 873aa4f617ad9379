package policy

import (
	"cmp"
	"slices"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/pkg/api"
)

// payer is a running job's claim on its team's guarantee, as bills see it.
type payer struct {
	*holder
	index int     // among the running jobs
	price float64 // only for ordering
}

// Beyond gives, for each running job in order, how much of it lies outside its own team's guarantee. Rights go to whole
// jobs, but bills go by the GPU: a job that does not wholly fit still takes what is left, and so does one that is
// stopping. The dearest GPUs are covered first, so that one more GPU never lowers a team's cost.
func (st *Standing) Beyond() []event.Milli {
	beyond, payers := make([]event.Milli, len(st.state.Running)), make([][]payer, len(st.teams.all))
	priceOf := st.listPrices()
	for i := range beyond {
		h := &st.holders[i]
		if beyond[i] = h.Attempt.Held(); beyond[i] > 0 && h.Tier != api.Opportunistic {
			payers[h.team.index] = append(payers[h.team.index], payer{h, i, priceOf(h)})
		}
	}
	for i, t := range slices.Backward(st.teams.unfilled()) {
		slices.SortFunc(payers[i], comparePayers)
		for _, p := range payers[i] {
			m, covered := st.teams.modelIndex(p.model), beyond[p.index]
			if p.Preemptible {
				covered = min(covered, max(0, t.room(m)))
			}
			t.cover(covered, m)
			beyond[p.index] -= covered
		}
	}
	return beyond
}

// comparePayers leaves the discount, among jobs of one price, to those that the scheduler has as borrowers.
func comparePayers(a, b payer) int {
	if c := cmp.Compare(b.price, a.price); c != 0 {
		return c
	}
	if owner := a.guarantor == a.team; owner != (b.guarantor == b.team) {
		if owner {
			return -1
		}
		return 1
	}
	return compareClaims(a.holder, b.holder)
}

func compareClaims(a, b *holder) int {
	if c := cmp.Compare(a.claimRank(), b.claimRank()); c != 0 {
		return c
	}
	return cmp.Or(a.since.Compare(b.since), cmp.Compare(a.ID, b.ID))
}

// listPrices works each price out once.
func (st *Standing) listPrices() func(*holder) float64 {
	type class struct {
		model string
		tier  api.Tier
	}
	known := map[class]float64{}
	return func(h *holder) float64 {
		if len(st.state.Config.Prices.Rates) == 0 {
			return 0
		}
		c := class{st.state.Nodes.Find(h.Attempt.Members[0].Node).Model(), h.Tier}
		if _, priced := known[c]; !priced {
			list, _ := st.state.Config.Price(c.model, c.tier, false, st.now)
			known[c] = list.InexactFloat64()
		}
		return known[c]
	}
}

// unfilled is the tree of guarantees with nothing counted against them.
func (ts *teams) unfilled() []*team {
	copies := make([]*team, len(ts.all))
	for i, t := range ts.all {
		copies[i] = &team{guaranteed: t.guaranteed, covered: make([]event.Milli, len(ts.models))}
		if t.parent != nil {
			copies[i].parent = copies[t.parent.index]
		}
	}
	return copies
}
