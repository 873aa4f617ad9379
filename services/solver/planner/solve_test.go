package planner

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func flexible(gpus, steps int, value float64) Job {
	return Job{Resources: Resources{GPUs: gpus}, Steps: steps, Latest: 100, Value: value}
}

func TestConstructivePassKeepsTheCallersOrder(t *testing.T) {
	late, first, second := flexible(8, 2, 99), flexible(8, 1, 1), flexible(8, 2, 50)
	late.Class = 1
	plan := Solve(&Problem{Steps: 4, Nodes: nodesOf(1, 8), Jobs: []Job{late, first, second}}, Options{})
	assert.Equal(t, []int{3, 0, 1}, []int{plan.Jobs[0].Start, plan.Jobs[1].Start, plan.Jobs[2].Start})
}

func TestJobsAndRemaindersTakeTheFullestNode(t *testing.T) {
	p := &Problem{
		Steps: 1, Nodes: nodesOf(4, 8), Holds: []Hold{running(0, on(1, 2)), running(0, on(3, 5))},
		Jobs: []Job{now(2), now(12)},
	}
	plan := Solve(p, Options{})
	assert.Equal(t, []Part{on(3, 2)}, plan.Jobs[0].Parts)
	assert.Equal(t, []Part{on(0, 8), on(1, 4)}, plan.Jobs[1].Parts)
}

func TestObstacles(t *testing.T) {
	wrongModel, hungry, late, limited := now(1), now(1), now(1), now(3)
	wrongModel.Models, hungry.MemoryMiB, late.Earliest, limited.Groups = []string{"other"}, 101, 1, []int{0, 1}
	p := &Problem{
		Steps: 2, Nodes: []Node{{Resources: Resources{GPUs: 8, MemoryMiB: 100}, Withheld: 1}},
		Groups: []Group{{Limit: 8}, {Limit: 2}}, Jobs: []Job{now(9), wrongModel, hungry, late, limited, now(8)},
	}
	assert.Equal(t, []Placement{
		{Obstacle: NoNode}, {Obstacle: NoNode}, {Obstacle: NoNode},
		{Obstacle: NoWindow}, {Obstacle: OverLimit, Group: 1}, {Obstacle: NoRoom},
	}, Solve(p, Options{}).Jobs)
}

func TestClusterWithoutNodes(t *testing.T) {
	p := &Problem{Steps: 1, Services: []Service{{Demand: []int{2}}}, Jobs: []Job{now(1)}}
	want := Plan{Jobs: []Placement{{Obstacle: NoNode}}, Services: []Serving{{Unmet: []int{2}}}}
	assert.Equal(t, want, Solve(p, Options{Effort: 10}))
}

func TestDemandAboveCapacityIsServedByPriority(t *testing.T) {
	p := &Problem{Steps: 3, Nodes: nodesOf(1, 4), Services: []Service{
		{Demand: []int{3, 3, 3}}, {Demand: []int{0, 3, 1}, Priority: 1},
	}}
	for _, plan := range []Plan{Solve(p, Options{}), FIFO(p), Priority(p)} {
		assert.Equal(t, []int{0, 2, 0}, plan.Services[0].Unmet)
		assert.Nil(t, plan.Services[1].Unmet)
	}
}

func TestReplicasAvoidNodesThatAreReservedLater(t *testing.T) {
	p := &Problem{
		Steps: 3, Nodes: nodesOf(2, 2), Holds: []Hold{{Parts: []Part{on(0, 1)}, Start: 2, End: 3}},
		Services: []Service{{Demand: []int{2, 2, 2}}},
	}
	assert.Equal(t, Serving{Replicas: []Replica{{0, 0, 3}, {1, 0, 3}}}, Solve(p, Options{}).Services[0])
}

func TestSearchMovesAReplicaOnlyIfItMay(t *testing.T) {
	early, late := now(2), now(2)
	early.Models, early.Value = []string{"a"}, 1
	late.Models, late.Value, late.Earliest, late.Latest = []string{"b"}, 1, 1, 1
	for swaps, want := range []float64{1, 2} {
		p := &Problem{
			Steps: 2, Nodes: nodesOf(2, 2), Jobs: []Job{early, late},
			Services: []Service{{Demand: []int{1, 1}, MaxSwaps: swaps}},
		}
		p.Nodes[0].Model, p.Nodes[1].Model = "a", "b"
		assert.Equal(t, want, Score(p, Solve(p, Options{Effort: 500})))
	}
}

func crowded() *Problem {
	p := &Problem{Steps: 24, Nodes: nodesOf(3, 8)}
	for i := range 60 {
		j := flexible(1<<(i%5), 1+i*7%11, float64(1+i*13%40))
		j.Latest = p.Steps - j.Steps
		p.Jobs = append(p.Jobs, j)
	}
	return p
}

func TestEffortGivesOnePlanOnAnyNumberOfCores(t *testing.T) {
	p, o := crowded(), Options{Effort: 500, Seed: 7}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	one := Solve(p, o)
	runtime.GOMAXPROCS(5)
	require.Equal(t, one, Solve(p, o))
	assert.Greater(t, Score(p, one), Score(p, Priority(p)))
	assert.Equal(t, crowded(), p, "the problem was changed")
}

func TestSearchEndsEarly(t *testing.T) {
	stop := make(chan struct{})
	close(stop)
	p := crowded()
	assert.GreaterOrEqual(t, Score(p, Solve(p, Options{Budget: time.Hour, Stop: stop})), Score(p, Priority(p)))

	p.Jobs = p.Jobs[:2] // both can start at once
	assert.Equal(t, p.Jobs[0].Value+p.Jobs[1].Value, Score(p, Solve(p, Options{Budget: time.Hour})))
}
