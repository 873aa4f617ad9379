package planner

import "slices"

// serveOrFollow lays out the services on a new board. Serving step by step can miss the one way between the holds that
// an earlier search found, so where it leaves demand unmet, a hint that meets all of it is followed.
func serveOrFollow(p *Problem, hint *Plan) (*board, []Serving) {
	b := newBoard(p)
	servings := serve(p, b)
	if hint == nil || len(hint.Services) != len(p.Services) || !slices.ContainsFunc(servings, func(s Serving) bool { return s.Unmet != nil }) {
		return b, servings
	}
	hinted, followed := newBoard(p), make([]Serving, len(p.Services))
	for s, serving := range hint.Services {
		if !hinted.follow(&p.Services[s], serving.Replicas) {
			return b, servings
		}
		followed[s].Replicas = slices.Clone(serving.Replicas)
	}
	return hinted, followed
}

// follow puts replicas on the board, and reports whether they fit, meet the demand and move no more than is allowed.
func (b *board) follow(s *Service, replicas []Replica) bool {
	nodes, starts, ends := b.fleetOf(s.Models, s.Nodes).nodes, make([]int, b.steps), make([]int, b.steps+1)
	for _, r := range replicas {
		if r.Node < 0 || r.Node >= len(b.nodes) || !nodes.has(r.Node) ||
			r.Start < 0 || r.Start >= r.End || r.End > b.steps || !b.hasGPUs(r.Node, s.Width(), r.Start, r.End) {
			return false
		}
		b.shiftGPUs(r.Node, r.Start, r.End, -s.Width())
		starts[r.Start]++
		ends[r.End]++
	}
	running := 0
	for t, started := range starts {
		if running += started - ends[t]; running != s.demandAt(t) || min(started, ends[t]) > s.MaxSwaps {
			return false
		}
	}
	return true
}
