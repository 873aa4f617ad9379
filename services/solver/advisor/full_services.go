package advisor

import (
	"math"

	"github.com/allotproject/allot/services/solver/advisor/highs"
	"github.com/allotproject/allot/services/solver/planner"
)

// addService counts a service's replicas on each node at each step. What the counts rise by, over all nodes, is at
// most the rise in demand plus the moves allowed.
func (f *fullProgram) addService(s int) {
	service, before := &f.Services[s], 0
	var totals, rises []highs.Row
	for _, served := range f.served[s] {
		totals = append(totals, f.Exactly(float64(served)))
		rises = append(rises, f.AtMost(float64(max(0, served-before)+service.MaxSwaps)))
		before = served
	}
	columns := make([][]int, len(f.Nodes))
	nodes, _ := f.nodesFor(service.Models, service.Nodes)
	for _, n := range nodes {
		most, known := float64(f.Nodes[n].GPUs/service.Width()), f.knownReplicas(s, n)
		growth := f.limitRows(true, func(int) int { return 0 }) // count now − count before − started ≤ 0
		for t := range f.Steps {
			terms := []highs.Term{term(totals[t], 1), term(f.gpuRows[n][t], service.Width()), term(growth[t], 1)}
			if t+1 < f.Steps {
				terms = append(terms, term(growth[t+1], -1))
			}
			columns[n] = append(columns[n], f.Add(highs.Column{Upper: most, Integer: true, Start: known[t+1]}, terms...))
			f.Add(highs.Column{Upper: most, Start: max(0, known[t+1]-known[t])}, term(growth[t], -1), term(rises[t], 1))
		}
	}
	f.replicas = append(f.replicas, columns)
}

// knownReplicas counts the known plan's replicas on a node, from the step before the first.
func (f *fullProgram) knownReplicas(s, node int) []float64 {
	counts := make([]float64, f.Steps+1)
	for _, replica := range f.known.Services[s].Replicas {
		for t := replica.Start; replica.Node == node && t < replica.End; t++ {
			counts[t+1]++
		}
	}
	return counts
}

// serving turns a solution's counts back into replicas.
func (f *fullProgram) serving(s int, values []float64) planner.Serving {
	counts := make([][]int, len(f.Nodes))
	for n, columns := range f.replicas[s] {
		for _, column := range columns {
			counts[n] = append(counts[n], int(math.Round(values[column])))
		}
	}
	return planner.Serving{Replicas: planner.ReplicasOf(counts), Unmet: f.known.Services[s].Unmet}
}
