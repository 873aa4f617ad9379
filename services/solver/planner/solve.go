package planner

import "time"

// Options say how hard [Solve] tries. The zero value means the constructive pass alone.
type Options struct {
	// Effort is a number of moves. The same problem, effort and seed give the same plan on any number of cores.
	Effort int
	// Budget is wall-clock time. With Effort too, the search ends at whichever runs out first.
	Budget time.Duration
	Seed   uint64
	// Hint is a plan for the search to start from, parallel to the problem's slices.
	// What no longer fits is dropped from it, and it is ignored if it is no help.
	Hint *Plan
	// Stop ends the search early, with the best plan so far, when it is closed.
	Stop <-chan struct{}
}

// Solve plans a problem, which it does not change.
func Solve(p *Problem, o Options) Plan {
	began := time.Now()
	b, servings := serveOrFollow(p, o.Hint)
	plan := Plan{Services: servings}
	plan.Jobs = construct(p, b, byClass(p.Jobs, nil))
	if o.Effort > 0 || o.Budget > 0 {
		improve(p, b, plan, o, began)
	}
	explain(p, b, plan.Jobs)
	return plan
}
