package planner

import (
	"runtime"
	"time"
)

// logicalWorkers share an effort, however many cores there are.
const logicalWorkers = 2

// improve searches from a plan and the board that holds it. It leaves the best that it finds in both.
func improve(p *Problem, b *board, plan Plan, o Options, began time.Time) {
	pass := time.Since(began)
	d := newDraft(p, b, plan)
	if len(d.ranked) == 0 {
		return
	}
	best := newWorker(d, o.Seed, 0).begin(plan, o.Hint)

	share, workers := allowance{from: time.Now(), stop: o.Stop}, runtime.GOMAXPROCS(0)
	if o.Effort > 0 {
		share.moves, workers = float64(o.Effort)/logicalWorkers, logicalWorkers
	}
	if o.Budget > 0 {
		share.until = began.Add(o.Budget - min(o.Budget, finishingPasses*pass))
	}
	if share.progress() < 1 && !d.perfect(best) {
		t := tournament{draft: d, workers: make([]*worker, workers), seed: o.Seed, total: share}
		best = t.play(best)
	}
	d.restore(best.spots)
	d.settle()
	d.write(d.spots, plan)
}

// finishingPasses is the time that settling a plan takes, in constructive passes.
const finishingPasses = 3

// begin finds the best of the constructive pass, the priority baseline, the usual opening and the hint.
// It runs whatever the budget, so that no plan is worse than these.
func (w *worker) begin(first Plan, hint *Plan) contender {
	priority, _ := baseline(w.problem, followCurves, byDensity)
	w.replicaPlans = [][]spot{w.spotsOf(Plan{Services: first.Services}), w.spotsOf(Plan{Services: priority.Services})}
	w.reopen(usualOpening)
	w.keepWhole()
	if w.better(w.scoreOf(priority), w.best.score) {
		w.adopt(priority)
		w.keepWhole()
	}
	if hint != nil {
		w.adopt(*hint)
		w.fill(w.ranked)
		w.keepWhole()
	}
	return w.best
}
