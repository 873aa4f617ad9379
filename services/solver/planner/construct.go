package planner

import (
	"cmp"
	"slices"
)

// construct is the constructive pass: it gives each job in turn its earliest start, on a board that has the services.
func construct(p *Problem, b *board, order []int) []Placement {
	placements := make([]Placement, len(p.Jobs))
	pass := newPass(p, b)
	for _, i := range order {
		placements[i] = pass.place(&p.Jobs[i])
	}
	return placements
}

// byClass lists the jobs by class and then as compare has it. Ties, and a nil compare, keep the caller's order.
func byClass(jobs []Job, compare func(a, b *Job) int) []int {
	order, sorted := make([]int, len(jobs)), compare == nil
	for i := range order {
		order[i] = i
		sorted = sorted && (i == 0 || jobs[i-1].Class <= jobs[i].Class)
	}
	if sorted {
		return order
	}
	slices.SortFunc(order, func(a, b int) int {
		c := cmp.Compare(jobs[a].Class, jobs[b].Class)
		if c == 0 && compare != nil {
			c = compare(&jobs[a], &jobs[b])
		}
		return cmp.Or(c, a-b)
	})
	return order
}
