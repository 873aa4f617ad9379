package whatif

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/allotproject/allot/internal/cluster"
	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/gpu"
)

// Node is a machine, real or made up.
type Node struct {
	Name string
	event.Inventory
}

// Shape is what makes nodes alike.
type Shape struct {
	GPUs  int    `json:"gpus"`
	Model string `json:"model"`
}

func (s Shape) String() string {
	if s.Model == gpu.SimulatedModel {
		return count(s.GPUs, "GPU")
	}
	return fmt.Sprint(s.GPUs, " ", s.Model)
}

func (n Node) shape() Shape {
	if len(n.Devices) == 0 {
		return Shape{}
	}
	return Shape{len(n.Devices), n.Devices[0].Model}
}

// Nodes are a cluster's.
type Nodes []Node

func madeUp(declared []cluster.Node) (nodes Nodes) {
	for _, d := range declared {
		for _, name := range d.Names() {
			nodes = append(nodes, Node{name, event.Inventory{Address: name, Fabric: d.Fabric, Simulated: true, Devices: gpu.MakeUp(name, d).Devices()}})
		}
	}
	return nodes
}

// GPUs counts them all.
func (nodes Nodes) GPUs() (total int) {
	for _, n := range nodes {
		total += len(n.Devices)
	}
	return total
}

func (nodes Nodes) count(shape Shape) (alike int) {
	for _, n := range nodes {
		if n.shape() == shape {
			alike++
		}
	}
	return alike
}

// commonest finds the last node of the commonest shape that agrees with what is stated of another.
func (nodes Nodes) commonest(stated Shape) (best Node, found bool) {
	counts := map[Shape]int{}
	for _, n := range nodes {
		s := n.shape()
		if s.GPUs == 0 || s != (Shape{cmp.Or(stated.GPUs, s.GPUs), cmp.Or(stated.Model, s.Model)}) {
			continue
		}
		if counts[s]++; counts[s] >= counts[best.shape()] {
			best, found = n, true
		}
	}
	return best, found
}

// pattern is the node that a change means: one that the cluster has, or else its commonest with other GPUs.
func (nodes Nodes) pattern(stated Shape) Node {
	if n, found := nodes.commonest(stated); found {
		return n
	}
	n, found := nodes.commonest(Shape{Model: stated.Model})
	if !found {
		n, _ = nodes.commonest(Shape{})
	}
	device := event.Device{Model: cmp.Or(stated.Model, n.Devices[0].Model), MemoryMiB: n.Devices[0].MemoryMiB}
	n.Devices = slices.Repeat([]event.Device{device}, cmp.Or(stated.GPUs, len(n.Devices)))
	return n
}

// resized has so many nodes of a pattern's shape, and all the others. The last are the first to go.
func (nodes Nodes) resized(pattern Node, want int) (result Nodes) {
	taken := map[string]bool{}
	for _, n := range nodes {
		if taken[n.Name] = true; n.shape() != pattern.shape() {
			result = append(result, n)
		} else if want > 0 {
			result, want = append(result, n), want-1
		}
	}
	for i := 0; want > 0; i++ {
		if name := fmt.Sprint("added-node-", i); !taken[name] {
			result, want = append(result, pattern.copyAs(name)), want-1
		}
	}
	return result
}

func (n Node) copyAs(name string) Node {
	n.Name, n.Address, n.Devices = name, name, slices.Clone(n.Devices)
	for i, card := range gpu.Simulate(name, len(n.Devices), "") {
		n.Devices[i].UUID = card.UUID
	}
	return n
}

// NodeChange adds nodes or takes them away or, with no sign, replaces them all. Its shape may be left out in part.
type NodeChange struct {
	Sign  string
	Count int
	Shape
}

var nodeChange = regexp.MustCompile(`^([-+]?)([0-9]{1,5})(?:[xX]([0-9]{1,2}))?(?::(.+))?$`)

// ParseNodeChange reads [+-]COUNT[xGPUS][:MODEL].
func ParseNodeChange(text string) (c NodeChange, err error) {
	parts := nodeChange.FindStringSubmatch(text)
	if parts != nil {
		c.Sign, c.Model = parts[1], parts[4]
		c.Count, _ = strconv.Atoi(parts[2])
		c.GPUs, _ = strconv.Atoi(parts[3])
	}
	if c.Count == 0 || parts[3] != "" && (c.GPUs < 1 || c.GPUs > cluster.MaxNodeGPUs) {
		return c, fmt.Errorf("want +4, -2, +4x8 or +4x8:MODEL, or 16x8 to replace all nodes, with up to %d GPUs a node", cluster.MaxNodeGPUs)
	}
	return c, nil
}

func (nodes Nodes) changed(c NodeChange) (Nodes, error) {
	pattern, want := nodes.pattern(c.Shape), c.Count
	switch have := nodes.count(pattern.shape()); c.Sign {
	case "+":
		want += have
	case "-":
		if want = have - c.Count; want < 0 {
			return nil, fmt.Errorf("cannot take away %s of %s: the cluster has %d", count(c.Count, "node"), pattern.shape(), have)
		}
	default:
		nodes = slices.DeleteFunc(slices.Clone(nodes), func(n Node) bool { return n.shape() != pattern.shape() && len(n.Devices) > 0 })
	}
	switch gpus := nodes.resized(pattern, 0).GPUs() + want*len(pattern.Devices); {
	case gpus == 0:
		return nil, errors.New("that would leave no GPU")
	case gpus > cluster.MaxGPUs:
		return nil, fmt.Errorf("that would make %d GPUs, over the limit of %d", gpus, cluster.MaxGPUs)
	}
	return nodes.resized(pattern, want), nil
}
