package schedule

import (
	"slices"

	"github.com/allotproject/allot/pkg/model/rules"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/services/solver/planner"
)

// island is as far as a job can spread.
type island struct{ model, fabric string }

// nodesFor lists the nodes that a job may use, or is nil if it may use all.
func (g *grid) nodesFor(job *state.Job) []int {
	if choosy(job) {
		return g.vacanciesFor(job)
	}
	if job.Replica == nil {
		return g.nodesOf(nil)
	}
	v := g.State.Services.Find(job.Replica.Service)
	if v.MaxPerNode == 0 {
		return g.nodesOf(v)
	}
	return g.nodesWhere(func(node *state.Node) bool {
		return g.dedication(node) == dedicationOf(v) && g.replicasOn(v, node, job) < v.MaxPerNode
	})
}

// nodesOf is the nodes that are dedicated to a service or, if there are none, those that are dedicated to nobody.
func (g *grid) nodesOf(v *state.Service) []int {
	if !slices.ContainsFunc(g.State.Services, func(v *state.Service) bool { return len(v.DedicatedNodes) > 0 }) {
		return nil
	}
	v = dedicationOf(v)
	if g.dedicated[v] == nil {
		g.dedicated[v] = g.nodesWhere(func(node *state.Node) bool { return g.dedication(node) == v })
	}
	return g.dedicated[v]
}

func dedicationOf(v *state.Service) *state.Service {
	if v == nil || len(v.DedicatedNodes) == 0 {
		return nil
	}
	return v
}

func (g *grid) dedication(node *state.Node) *state.Service {
	for _, v := range g.State.Services {
		if slices.Contains(v.DedicatedNodes, node.Name) {
			return v
		}
	}
	return nil
}

func (g *grid) nodesWhere(keep func(*state.Node) bool) []int {
	nodes := []int{}
	for n, node := range g.nodes {
		if keep(node) {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// replicasOn counts the others of a replica's revision that a node has or is about to get.
// Those of another revision do not count, or a full spread could never roll out.
func (g *grid) replicasOn(v *state.Service, node *state.Node, replica *state.Job) (count int) {
	for _, job := range active(g.State, v) {
		on := g.placedOn[job.ID]
		switch {
		case on != "":
		case job.Attempt != nil:
			on = job.Attempt.Members[0].Node
		case rules.Pinned(job):
			on = job.Reservation.Parts[0].Node
		}
		if on == node.Name && job != replica && job.Replica.Revision == replica.Replica.Revision {
			count++
		}
	}
	return count
}

func permits(ask *planner.Job, parts []planner.Part) bool {
	return ask.Nodes == nil || !slices.ContainsFunc(parts, func(p planner.Part) bool { return !slices.Contains(ask.Nodes, p.Node) })
}

// nodeList tells lists of nodes apart by where they are stored, as the planner does, which wants equal lists shared.
type nodeList struct {
	first  *int
	length int // -1 for all nodes
}

func listOf(nodes []int) nodeList {
	switch {
	case nodes == nil:
		return nodeList{length: -1}
	case len(nodes) == 0:
		return nodeList{}
	}
	return nodeList{&nodes[0], len(nodes)}
}
