package planner

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// Only node 1 is free for the second replica, so the first must stop when demand falls. Serving step by step stops the second.
func TestAHintThatMeetsDemandIsFollowed(t *testing.T) {
	p := &Problem{
		Steps: 3, Nodes: nodesOf(2, 1), Services: []Service{{Demand: []int{1, 2, 1}}, {Demand: []int{0, 0, 1}, Nodes: []int{0}}},
		Holds: []Hold{{Parts: []Part{on(1, 1)}, End: 1}},
	}
	require.NotNil(t, Solve(p, Options{}).Services[1].Unmet)

	hint := Plan{Services: []Serving{{Replicas: []Replica{{0, 0, 2}, {1, 1, 3}}}, {Replicas: []Replica{{0, 2, 3}}}}}
	require.Equal(t, hint.Services, Solve(p, Options{Hint: &hint}).Services)

	hint.Services[1].Replicas[0].Node = 1
	require.NotNil(t, Solve(p, Options{Hint: &hint}).Services[1].Unmet, "a hint that does not fit is ignored")
}
