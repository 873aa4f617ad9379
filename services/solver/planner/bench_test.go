package planner

import (
	"fmt"
	"testing"
)

// busyCluster is full of one-GPU holds in 16 groups. Every tenth waiting job may displace any of them.
func busyCluster(nodes, jobs, steps int) *Problem {
	p := &Problem{Steps: steps, Nodes: nodesOf(nodes, 8), Groups: make([]Group, 16)}
	for g := range p.Groups {
		p.Groups[g].Limit = nodes * 8
	}
	all := make([]int, nodes*8)
	for h := range all {
		all[h] = h
		p.Holds = append(p.Holds, Hold{Parts: []Part{on(h/8, 1)}, End: 1 + h*31%steps, Groups: []int{h % 16}, Cost: float64(1 + h*7919%101)})
	}
	for i := range jobs {
		j := now(1 << (i % 6))
		j.Groups = []int{i % 16}
		if i%10 == 0 {
			j.Victims = all
		}
		p.Jobs = append(p.Jobs, j)
	}
	return p
}

func BenchmarkConstruct(b *testing.B) {
	for _, size := range []struct{ nodes, jobs, steps int }{{135, 2000, 1}, {135, 2000, 288}, {512, 10000, 1}, {512, 10000, 288}} {
		p := busyCluster(size.nodes, size.jobs, size.steps)
		name := fmt.Sprintf("%d nodes %d jobs %d steps", size.nodes, size.jobs, size.steps)
		b.Run(name+" reclaiming", func(b *testing.B) {
			for b.Loop() {
				Solve(p, Options{})
			}
		})
		for i := range p.Jobs {
			p.Jobs[i].Victims = nil
		}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Solve(p, Options{})
			}
		})
	}
}

func BenchmarkGangClaimsHalfTheCluster(b *testing.B) {
	p := busyCluster(500, 1, 288)
	p.Jobs[0].GPUs = 2000
	for b.Loop() {
		if !Solve(p, Options{}).Jobs[0].Placed() {
			b.Fatal("the gang was left out")
		}
	}
}
