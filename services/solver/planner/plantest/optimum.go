package plantest

import (
	"slices"

	"github.com/allotproject/allot/services/solver/planner"
)

// Classes is how many classes [Problems] uses.
const Classes = 2

// Gains is what a plan's jobs add to the score of each class. Gains compare with [slices.Compare].
func Gains(p *planner.Problem, plan planner.Plan) []float64 {
	gains := make([]float64, Classes)
	for i, at := range plan.Jobs {
		if j := &p.Jobs[i]; at.Placed() {
			gains[j.Class] += j.Value
		}
	}
	return gains
}

// Optimum tries every plan of a tiny problem that has no services, displaces nothing, and returns the best.
func Optimum(p *planner.Problem) planner.Plan {
	l, plan := newLedger(p, nil), planner.Plan{Jobs: make([]planner.Placement, len(p.Jobs))}
	best := planner.Plan{Jobs: slices.Clone(plan.Jobs)}
	var try func(i int)
	try = func(i int) {
		if i == len(p.Jobs) {
			if slices.Compare(Gains(p, plan), Gains(p, best)) > 0 {
				copy(best.Jobs, plan.Jobs)
			}
			return
		}
		j := &p.Jobs[i]
		for start := j.Earliest; start <= min(j.Latest, p.Steps-1); start++ {
			for plan.Jobs[i] = range l.placements(j, start) {
				l.addJob(j, plan.Jobs[i], +1)
				try(i + 1)
				l.addJob(j, plan.Jobs[i], -1)
			}
		}
		plan.Jobs[i] = planner.Placement{}
		try(i + 1)
	}
	try(0)
	return best
}
