package policy

import (
	"slices"
	"time"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/state"
)

// quota is GPUs for each of teams.models. The first amount serves for any model.
type quota []int

const anyModel = 0

func (q quota) total() (gpus int) {
	for _, amount := range q {
		gpus += amount
	}
	return gpus
}

type guarantee struct {
	promised  quota // by the configuration and grants
	reserved  quota // the part of that which comes before all else
	effective quota // what capacity allows of it
}

func guaranteedModels(s *state.State) []string {
	models := []string{""}
	for _, t := range s.Config.Teams {
		for _, q := range t.Models {
			models = append(models, q.Model)
		}
	}
	for _, grant := range s.Grants {
		models = append(models, grant.Model)
	}
	slices.Sort(models)
	return slices.Compact(models)
}

func (ts *teams) modelIndex(model string) int { return max(anyModel, slices.Index(ts.models, model)) }

// guaranteesAt gives each team's guarantee at a time, with the capacity of now. Where that is too little,
// reservations are met first, and then every guarantee shrinks by the same proportion.
func (ts *teams) guaranteesAt(s *state.State, at time.Time) []guarantee {
	gs := ts.promises(s, at)
	capacity := make(quota, len(ts.models))
	for _, node := range s.Nodes {
		if len(capacity) > 1 && node.Present() {
			capacity[ts.modelIndex(node.Model())] += node.Usable()
		}
	}
	left := s.GPUs
	for _, claim := range []func(guarantee, int) int{
		func(g guarantee, m int) int { return g.reserved[m] },
		func(g guarantee, m int) int { return g.promised[m] - g.reserved[m] },
	} {
		for m := range slices.Backward(capacity) {
			available := left
			if m != anyModel {
				available = min(left, capacity[m])
			}
			given := divide(gs, ts.roots, m, available, claim)
			left, capacity[m] = left-given, capacity[m]-given
		}
	}
	return gs
}

// divide adds to the siblings' effective guarantees, and their children's, and returns how much it gave out.
func divide(gs []guarantee, siblings []*team, m, available int, claim func(guarantee, int) int) int {
	claimed := 0
	for _, t := range siblings {
		claimed += claim(gs[t.index], m)
	}
	available = min(available, claimed)
	given, sum := 0, 0
	for _, t := range siblings {
		sum += claim(gs[t.index], m)
		part := sum*available/max(1, claimed) - given // rounding the running sum loses no GPU
		gs[t.index].effective[m] += part
		given += part
		divide(gs, t.children, m, part, claim)
	}
	return given
}

// promises makes each parent's guarantee hold its children's, and adds the grants in force.
func (ts *teams) promises(s *state.State, at time.Time) []guarantee {
	n := len(ts.models)
	gs, amounts := make([]guarantee, len(ts.all)), make([]int, 3*n*len(ts.all))
	for i := range gs {
		own := amounts[3*n*i:]
		gs[i] = guarantee{own[:n], own[n : 2*n], own[2*n : 3*n]}
	}
	for _, t := range slices.Backward(ts.all) {
		promised := gs[t.index].promised // so far, its children's
		for _, q := range t.Models {
			m := ts.modelIndex(q.Model)
			promised[m] = max(promised[m], q.Guaranteed)
		}
		promised[anyModel] += max(0, t.AllGuaranteed()-promised.total())
		for m := 0; m < n && t.parent != nil; m++ {
			gs[t.parent.index].promised[m] += promised[m]
		}
	}
	for _, grant := range s.Grants {
		for t := ts.byName[grant.Team]; t != nil && state.InForce(grant.Grant, at); t = t.parent {
			m := ts.modelIndex(grant.Model)
			gs[t.index].promised[m] += grant.GPUs
			if grant.Reserved {
				gs[t.index].reserved[m] += grant.GPUs
			}
		}
	}
	return gs
}

// room is how many more GPUs of a model the guarantee can cover.
func (t *team) room(m int) event.Milli {
	room := event.Wholes(t.guaranteed[anyModel]) - t.covered[anyModel]
	if m != anyModel {
		room += event.Wholes(t.guaranteed[m]) - t.covered[m]
	}
	return room
}

// cover counts work against a guarantee and those above it, using up that of its own model first.
func (t *team) cover(gpus event.Milli, m int) {
	for ; t != nil; t = t.parent {
		var own event.Milli
		if m != anyModel {
			own = min(gpus, event.Wholes(t.guaranteed[m])-t.covered[m])
			t.covered[m] += own
		}
		t.covered[anyModel] += gpus - own
	}
}
