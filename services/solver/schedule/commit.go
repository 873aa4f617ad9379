package schedule

import (
	"cmp"
	"slices"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/rules"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/services/solver/planner"
)

// Commit is the round as at most limit events. What does not fit is decided again in the next round.
// Only a gang of over half that many nodes may exceed the limit, since it cannot be started in parts.
func (r *Round) Commit(limit int) []event.Event {
	// A pin comes before the displacements that it is for, so cutting these short never displaces in vain.
	events := r.events[:min(len(r.events), limit/2)]
	drafts := drafts{}
	for _, c := range r.starts {
		switch parts := r.placements[c].Parts; {
		case len(events)+len(drafts)+len(parts) > limit && (len(parts) <= limit/2 || len(drafts) > limit/2):
		case c.seat != nil:
			drafts.seat(c, r.nodes[c.seat.node])
		default:
			drafts.start(c.Job, parts, r.nodes, r.Now)
		}
	}
	return append(drafts.allocations(r.State, r.Now, limit-len(events)), events...)
}

// refresh tells the nodes whose holds have changed, when there is nothing else to decide.
func refresh(s *state.State, now time.Time, limit int) []event.Event {
	return drafts{}.allocations(s, now, limit)
}

// drafts gathers what one decision adds to each node, and names the devices.
type drafts map[*state.Node]*draft

type draft struct {
	free  []string
	added []api.Assignment
}

func (ds drafts) of(node *state.Node) *draft {
	if ds[node] == nil {
		ds[node] = &draft{free: node.Free()}
	}
	return ds[node]
}

func assign(job *state.Job, gpus []string) api.Assignment {
	return api.Assignment{Job: job.ID, Attempt: job.Attempts + 1, Name: job.Name, Team: job.Team, GPUs: gpus, Admitted: job.Admitted}
}

// seat gives a job its part of a GPU, and names that if the round opens it. A GPU that a later job of the round clears takes nobody.
func (ds drafts) seat(c *candidate, node *state.Node) {
	d, device := ds.of(node), &c.seat.device
	if device.UUID == "" && len(d.free) > 0 {
		device.UUID = d.take(node, 1)[0]
	}
	if device.UUID != "" && !c.seat.cleared {
		assignment := assign(c.Job, []string{device.UUID})
		assignment.Slice, assignment.Joins = c.seat.slice, c.seat.joins
		d.added = append(d.added, assignment)
	}
}

// start gives a job all of its parts or, should a node not have the GPUs after all, none.
func (ds drafts) start(job *state.Job, parts []planner.Part, nodes []*state.Node, now time.Time) {
	for _, part := range parts {
		if len(ds.of(nodes[part.Node]).free) < part.GPUs {
			return
		}
	}
	gang := api.Gang{Size: len(parts)}
	if gang.Size > 1 {
		leader := nodes[parts[0].Node]
		gang.Leader, gang.Port = leader.Address, gangPort(job.ID, now, leader, ds[leader].added)
	}
	for rank, part := range parts {
		d := ds[nodes[part.Node]]
		assignment := assign(job, d.take(nodes[part.Node], part.GPUs))
		if job.Replica != nil {
			assignment.Service = job.Replica.Service
		}
		if gang.Rank = rank; gang.Size > 1 {
			assignment.Gang = gang
		}
		d.added = append(d.added, assignment)
	}
}

// take names the best-connected of a node's free GPUs: those of the smallest clique that has enough, or else of the
// largest cliques first.
func (d *draft) take(node *state.Node, count int) []string {
	clique, free := map[string]int{}, map[int]int{}
	for _, device := range node.Devices {
		if clique[device.UUID] = device.Clique; slices.Contains(d.free, device.UUID) {
			free[device.Clique]++
		}
	}
	misfit := func(uuid string) int {
		if spare := free[clique[uuid]] - count; spare >= 0 {
			return spare
		}
		return 2*len(node.Devices) - free[clique[uuid]]
	}
	slices.SortStableFunc(d.free, func(a, b string) int { return cmp.Or(misfit(a)-misfit(b), clique[a]-clique[b]) })
	taken := append([]string{}, d.free[:count]...)
	d.free = d.free[count:]
	return taken
}

// allocations tells every node whose holds have changed. Those with new work always fit; the rest can wait a round.
func (ds drafts) allocations(s *state.State, now time.Time, limit int) (events []event.Event) {
	room := limit - len(ds)
	for _, node := range s.Nodes {
		var added []api.Assignment
		if len(ds) > 0 && ds[node] != nil {
			added = ds[node].added
		}
		if len(added) == 0 {
			if room <= 0 || !node.Outdated() {
				continue
			}
			room--
		}
		all := append(append(make([]api.Assignment, 0, len(node.Holds)+len(added)), node.Holds...), added...)
		events = append(events, &event.Allocation{Step: rules.Step(now), Node: node.Name, Assignments: all})
	}
	return events
}
