package planner

import (
	"cmp"
	"slices"
)

// server follows one service's demand through the horizon.
type server struct {
	*Service
	*Serving
	board    *board
	unserved []int32 // the board's free GPUs before any replica
	fleet    *fleet
	running  []int // indexes into Replicas
	stopped  int   // replicas that ended at the current step
}

// serve puts the services on the board, one step after another. Replicas start on the first nodes and stop on the
// last, so they stay packed together and leave whole nodes to jobs.
func serve(p *Problem, b *board) []Serving {
	if len(p.Services) == 0 {
		return nil
	}
	servings := make([]Serving, len(p.Services))
	servers := make([]*server, len(p.Services))
	unserved := slices.Clone(b.gpus)
	for s := range servers {
		service := &p.Services[s]
		servers[s] = &server{Service: service, Serving: &servings[s], board: b, unserved: unserved, fleet: b.fleetOf(service.Models, service.Nodes)}
	}
	// Among equals, those with less choice of nodes choose first.
	slices.SortStableFunc(servers, func(a, b *server) int {
		return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.fleet.nodes.count(), b.fleet.nodes.count()))
	})
	for t := range p.Steps {
		for _, s := range servers {
			s.shrink(t)
		}
		// A service renews and grows before the next one renews, so that it can take a lower priority's GPUs.
		// Equals renew together, so that they do not take each other's.
		for rest := servers; len(rest) > 0; {
			equals := 1
			for equals < len(rest) && rest[equals].Priority == rest[0].Priority {
				equals++
			}
			serveEquals(rest[:equals], rest[equals:], t)
			rest = rest[equals:]
		}
	}
	return servings
}

func serveEquals(equals, lower []*server, t int) {
	for _, s := range equals {
		s.renew(t)
	}
	// Room that lower priorities are using is the last resort.
	for _, s := range lower {
		s.claim(t, -1)
	}
	for _, s := range equals {
		s.grow(t)
	}
	for _, s := range lower {
		s.claim(t, +1)
	}
	for _, s := range equals {
		s.grow(t)
		s.noteUnmet(t)
	}
}

func (s *Service) demandAt(step int) int {
	if step >= len(s.Demand) {
		return 0
	}
	return max(0, s.Demand[step])
}

// Width is the GPUs of one replica: at least one.
func (s *Service) Width() int { return max(1, s.GPUs) }

// shrink stops the replicas that step t does not need, those on the last nodes first.
func (s *server) shrink(t int) {
	s.stopped = max(0, len(s.running)-s.demandAt(t))
	if s.stopped > 0 {
		slices.SortFunc(s.running, func(a, b int) int { return cmp.Or(s.Replicas[a].Node-s.Replicas[b].Node, a-b) })
		s.running = s.running[:s.demandAt(t)]
	}
}

func (s *server) claim(t, sign int) {
	for _, r := range s.running {
		s.board.shiftGPUs(s.Replicas[r].Node, t, t+1, sign*s.Width())
	}
}

// renew carries the running replicas into step t, and stops those whose node has no room for them there.
func (s *server) renew(t int) {
	s.running = slices.DeleteFunc(s.running, func(r int) bool {
		replica := &s.Replicas[r]
		if !s.board.hasGPUs(replica.Node, s.Width(), t, t+1) {
			s.stopped++
			return true
		}
		s.board.shiftGPUs(replica.Node, t, t+1, -s.Width())
		replica.End++
		return false
	})
}

// grow starts replicas until demand is met. Starting one while another stops is a move, and moves are limited.
func (s *server) grow(t int) {
	for len(s.running) < s.demandAt(t) && (s.stopped <= s.MaxSwaps || s.startedAt(t) < s.MaxSwaps) {
		node := s.lastingNode(t)
		if node < 0 {
			return
		}
		s.board.shiftGPUs(node, t, t+1, -s.Width())
		s.running = append(s.running, len(s.Replicas))
		s.Replicas = append(s.Replicas, Replica{Node: node, Start: t, End: t + 1})
	}
}

func (s *server) startedAt(t int) int {
	started := 0
	for r := len(s.Replicas) - 1; r >= 0 && s.Replicas[r].Start == t; r-- {
		started++
	}
	return started
}

// lastingNode returns the first node that holds leave free for as long as one more replica is needed, or failing
// that for longest. It returns -1 if no node has room now.
func (s *server) lastingNode(t int) int {
	b := s.board
	if s.Width() > s.fleet.widest {
		return -1
	}
	copy(b.open, s.fleet.nodes)
	node := -1
	for step := t; step < b.steps && s.demandAt(step) > len(s.running); step++ {
		if b.open.keep(b.having(s.Width(), step)) == 0 {
			break
		}
		node = b.open.next(0)
	}
	// Later steps do not show the replicas that run now, so a node that a hold will shrink may look roomier than it is.
	for n := b.open.next(0); n >= 0; n = b.open.next(n + 1) {
		if s.keepsRoom(n, t) {
			return n
		}
	}
	return node
}

// keepsRoom reports whether no later hold takes more from a node than what one more replica would leave of it.
func (s *server) keepsRoom(node, t int) bool {
	b := s.board
	replicas := int(s.unserved[t*len(b.nodes)+node] - b.gpus[t*len(b.nodes)+node])
	for step := t + 1; step < b.steps && s.demandAt(step) > len(s.running); step++ {
		if !b.hasGPUs(node, replicas+s.Width(), step, step+1) {
			return false
		}
	}
	return true
}

func (s *server) noteUnmet(t int) {
	if missing := s.demandAt(t) - len(s.running); missing > 0 {
		if s.Unmet == nil {
			s.Unmet = make([]int, s.board.steps)
		}
		s.Unmet[t] = missing
	}
}
