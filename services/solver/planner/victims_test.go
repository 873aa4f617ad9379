package planner

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func nodesOf(count, gpus int) []Node {
	nodes := make([]Node, count)
	for n := range nodes {
		nodes[n].GPUs = gpus
	}
	return nodes
}

func on(node, gpus int) Part { return Part{node, Resources{GPUs: gpus}} }

func running(cost float64, parts ...Part) Hold { return Hold{Parts: parts, End: 100, Cost: cost} }

func now(gpus int, victims ...int) Job {
	return Job{Resources: Resources{GPUs: gpus}, Steps: 1, Victims: victims}
}

func inGroup(h Hold) Hold {
	h.Groups = []int{0}
	return h
}

func TestVictims(t *testing.T) {
	limited := now(4, 0, 1)
	limited.Groups = []int{0}
	noRoom := Placement{Obstacle: NoRoom}
	for name, c := range map[string]struct {
		nodes int
		holds []Hold
		jobs  []Job
		want  []Placement
	}{
		"free room comes first": {
			2, []Hold{running(0, on(0, 8))}, []Job{now(8, 0)},
			[]Placement{{Parts: []Part{on(1, 8)}}},
		},
		"free and freed GPUs combine": {
			1, []Hold{running(1, on(0, 2)), running(5, on(0, 4))}, []Job{now(4, 0, 1)},
			[]Placement{{Parts: []Part{on(0, 4)}, Displaces: []int{0}}},
		},
		"the cheapest set is not the greedy one": {
			1, []Hold{running(2, on(0, 3)), running(4, on(0, 4)), running(3, on(0, 1))}, []Job{now(4, 0, 1, 2)},
			[]Placement{{Parts: []Part{on(0, 4)}, Displaces: []int{1}}},
		},
		"nobody goes if that would not be enough": {
			1, []Hold{running(1, on(0, 4)), running(1, on(0, 4))}, []Job{now(8, 0)},
			[]Placement{noRoom},
		},
		"a gang is paid for once": {
			4, []Hold{running(3, on(0, 8)), running(3, on(1, 8)), running(5, on(2, 8), on(3, 8))}, []Job{now(16, 0, 1, 2)},
			[]Placement{{Parts: []Part{on(2, 8), on(3, 8)}, Displaces: []int{2}}},
		},
		"a limit picks the victim": {
			2, []Hold{running(1, on(0, 8)), inGroup(running(9, on(1, 8)))}, []Job{limited},
			[]Placement{{Parts: []Part{on(1, 4)}, Displaces: []int{1}}},
		},
		"leftovers are awaited, not used, and spare a second victim": {
			2, []Hold{running(1, on(0, 8)), running(2, on(1, 8))}, []Job{now(4, 0, 1), now(1), now(4, 0, 1), now(1, 0, 1)},
			[]Placement{
				{Parts: []Part{on(0, 4)}, Displaces: []int{0}}, noRoom, noRoom,
				{Parts: []Part{on(1, 1)}, Displaces: []int{1}},
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := &Problem{Steps: 3, Nodes: nodesOf(c.nodes, 8), Holds: c.holds, Groups: []Group{{Limit: 8}}, Jobs: c.jobs}
			assert.Equal(t, c.want, Solve(p, Options{}).Jobs)
		})
	}
}
