package policy

import (
	"cmp"
	"slices"
	"time"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/planner"
	"github.com/allotproject/allot/internal/state"
)

// stateService gives the planner the part of a service's curve that its present replicas do not cover, and says how
// long each of those is needed. Only what the team's guarantee covers is promised; the rest is borrowed when it is due.
func (g *grid) stateService(v *state.Service, step time.Duration) (planner.Service, []event.ReplicaUntil) {
	terms := v.Latest.Terms
	service := planner.Service{Demand: occupancy(v, g.line, step), GPUs: terms.GPUs, Models: terms.GPUModels, Nodes: g.nodesOf(v)}
	wanted := slices.Clone(service.Demand)
	for t := range service.Demand {
		service.Demand[t] = min(wanted[t], g.teams.byName[v.Team].guaranteed.total()/terms.GPUs)
	}
	replicas := active(g.state, v)
	slices.SortStableFunc(replicas, func(a, b *state.Job) int { return expendability(a, b, v.Latest.Number) })
	var changes []event.ReplicaUntil
	for rank, job := range replicas {
		end, until := len(g.line), time.Time{}
		if t := slices.IndexFunc(wanted, func(level int) bool { return level <= rank }); t >= 0 {
			end = max(1, t)
			until = g.line[0].Add(time.Duration(end) * step)
		}
		for t := range end {
			service.Demand[t] = max(0, service.Demand[t]-1)
		}
		if hold, reserved := g.reservations[job.ID]; reserved {
			g.problem.Holds[hold].End = end
		} else if hold, running := g.state.Running.Search(job.ID); running {
			g.problem.Holds[hold].End = end
		}
		if !until.Equal(job.Replica.Until) {
			changes = append(changes, event.ReplicaUntil{Replica: job.ID, Until: until})
		}
	}
	return service, changes
}

// addPlaces holds the GPUs that are promised to future replicas. Work that will give way may use them until then.
func (g *grid) addPlaces() {
	for _, v := range g.state.Services {
		for _, place := range v.Places {
			parts := g.locate(event.Reservation{Parts: []event.Part{{Node: place.Node, GPUs: v.Latest.Terms.GPUs}}})
			if parts != nil && place.Until.After(g.now) {
				start := max(1, g.line.at(place.From))
				g.problem.Holds = append(g.problem.Holds, planner.Hold{Parts: parts, Start: start, End: max(start+1, g.line.before(place.Until))})
			}
		}
	}
}

func sortPlaces(places []event.Place) {
	slices.SortFunc(places, func(a, b event.Place) int {
		return cmp.Or(a.From.Compare(b.From), b.Until.Compare(a.Until), state.CompareNames(a.Node, b.Node))
	})
}

// servicesPeak is the most GPUs that a team's services want between now and a time.
func (st *Standing) servicesPeak(t *team, until time.Time) (gpus int) {
	for _, v := range st.state.Services {
		if v.Team == t.Name {
			most, _ := peak(v, st.now, until)
			gpus += most * v.Latest.Terms.GPUs
		}
	}
	return gpus
}
