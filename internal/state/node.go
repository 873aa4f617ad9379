package state

import (
	"slices"
	"strings"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/pkg/api"
)

// kill is the notice for an assignment whose attempt is already concluded.
var kill = api.Notice{Signal: "SIGKILL"}

// Node is a machine whose agent has registered.
type Node struct {
	Name  string
	State api.NodeState
	event.Inventory

	// Holds are the assignments whose exit the agent has not reported. Nothing else frees a GPU.
	Holds []api.Assignment
	// Allocated is what the node was last told. Where Holds differ from it, a new allocation is due.
	Allocated []api.Assignment
}

// Outdated reports whether the node is due a new allocation.
func (n *Node) Outdated() bool {
	return !slices.EqualFunc(n.Holds, n.Allocated, func(hold, told api.Assignment) bool {
		return event.Assigned(hold) == event.Assigned(told) && (hold.Stop == nil) == (told.Stop == nil) &&
			(hold.Stop == nil || *hold.Stop == *told.Stop)
	})
}

// Holders lists the jobs that hold a GPU.
func (n *Node) Holders(uuid string) []api.JobID {
	var jobs []api.JobID
	for _, hold := range n.Holds {
		if slices.Contains(hold.GPUs, uuid) {
			jobs = append(jobs, hold.Job)
		}
	}
	return jobs
}

// Free lists the UUIDs of the GPUs that can be given out, in the agent's order.
func (n *Node) Free() []string {
	var free []string
	for _, device := range n.Devices {
		if n.State == api.NodeReady && n.Holders(device.UUID) == nil {
			free = append(free, device.UUID)
		}
	}
	return free
}

func (n *Node) release(id event.AttemptID) {
	if i := indexOf(n.Holds, id); i >= 0 {
		n.Holds = slices.Delete(n.Holds, i, i+1)
	}
}

func (n *Node) serveNotice(id event.AttemptID, notice *api.Notice) {
	if i := indexOf(n.Holds, id); i >= 0 {
		n.Holds[i].Stop = notice
	}
}

func indexOf(assignments []api.Assignment, id event.AttemptID) int {
	return slices.IndexFunc(assignments, func(a api.Assignment) bool { return event.Assigned(a) == id })
}

// Nodes is a set of nodes in the order of [CompareNames].
type Nodes []*Node

// Find returns nil if the node has never registered.
func (nodes Nodes) Find(name string) *Node {
	if i, found := nodes.Search(name); found {
		return nodes[i]
	}
	return nil
}

// Search gives the index at which a node is, or would be.
func (nodes Nodes) Search(name string) (int, bool) {
	return slices.BinarySearchFunc(nodes, name, func(n *Node, name string) int { return CompareNames(n.Name, name) })
}

// CompareNames puts shorter names first, so that n9 comes before n10.
func CompareNames(a, b string) int {
	if len(a) != len(b) {
		return len(a) - len(b)
	}
	return strings.Compare(a, b)
}

func (s *State) register(e *event.NodeRegistered) {
	i, known := s.Nodes.Search(e.Node)
	if !known {
		s.Nodes = slices.Insert(s.Nodes, i, &Node{Name: e.Node})
	}
	s.Nodes[i].State, s.Nodes[i].Inventory = api.NodeReady, e.Inventory
}

// allocate takes only what is new from an allocation: the rest may have exited since the solver wrote it.
// A new assignment holds its GPUs even if its job has just been cancelled, since the agent may start it.
func (s *State) allocate(e *event.Allocation) {
	node := s.Nodes.Find(e.Node)
	if node == nil {
		return
	}
	for _, a := range e.Assignments {
		id := event.Assigned(a)
		if indexOf(node.Allocated, id) >= 0 {
			continue
		}
		s.join(node.Name, a, e.Time)
		if s.attempting(id) == nil {
			a.Stop = &kill
		}
		node.Holds = append(node.Holds, a)
	}
	node.Allocated = e.Assignments
}
