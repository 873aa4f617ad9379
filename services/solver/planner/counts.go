package planner

import "slices"

// PartsOf turns the GPUs that a job has on each node into its parts, whole nodes first.
func (p *Problem) PartsOf(job int, gpusByNode []int) []Part {
	var parts []Part
	for n, gpus := range gpusByNode {
		if gpus == 0 {
			continue
		}
		at := len(parts)
		if gpus == p.Nodes[n].GPUs {
			at = 0
		}
		parts = slices.Insert(parts, at, Part{n, p.Jobs[job].Share(gpus)})
	}
	return parts
}

// ReplicasOf turns a service's number of replicas, by node and step, into replicas that move as little as can be.
func ReplicasOf(counts [][]int) []Replica {
	var replicas []Replica
	for n, byStep := range counts {
		var running []int
		for t, count := range byStep {
			for len(running) < count {
				running, replicas = append(running, len(replicas)), append(replicas, Replica{Node: n, Start: t})
			}
			running = running[:count]
			for _, r := range running {
				replicas[r].End = t + 1
			}
		}
	}
	return replicas
}
