package planner

import (
	"runtime"
	"sync"
	"time"
)

// logicalWorkers share an effort, however many cores there are.
const logicalWorkers = 2

// improve searches from a plan and the board that holds it. It leaves the best that it finds in the plan, and returns
// the board that holds that.
func improve(p *Problem, b *board, plan Plan, o Options, began time.Time) *board {
	pass := time.Since(began)
	d := newDraft(p, b, plan)
	if len(d.ranked) == 0 {
		return b
	}
	best := newWorker(d, o.Seed, 0)
	best.begin(o.Hint)

	share, workers := allowance{from: time.Now(), stop: o.Stop}, runtime.GOMAXPROCS(0)
	if o.Effort > 0 {
		share.moves, workers = (o.Effort+logicalWorkers-1)/logicalWorkers, logicalWorkers
	}
	if o.Budget > 0 {
		share.until = began.Add(o.Budget - min(o.Budget, finishingPasses*pass))
	}
	if share.progress() < 1 {
		for _, w := range race(d, workers, share, o.Seed) {
			if d.better(w.bestScore, best.bestScore) {
				best = w
			}
		}
	}
	best.restore(best.best)
	best.settle()
	best.write(best.spots, plan)
	return best.board
}

// finishingPasses is the time that settling a plan takes, in constructive passes.
const finishingPasses = 3

// begin finds the best of the constructive pass, the priority baseline, the usual opening and the hint.
// It runs whatever the budget, so that no plan is worse than these.
func (w *worker) begin(hint *Plan) {
	w.reopen(usualOpening)
	w.keepWhole()
	if priority, _ := baseline(w.problem, followCurves, byDensity); w.better(w.scoreOf(priority), w.bestScore) {
		w.adopt(priority)
		w.keepWhole()
	}
	if hint != nil {
		w.adopt(*hint)
		w.fill(w.ranked)
		w.keepWhole()
	}
	w.restore(w.best)
}

// race has workers search from a draft, each with a copy and a seed of its own.
func race(d *draft, count int, share allowance, seed uint64) []*worker {
	workers := make([]*worker, count)
	var group sync.WaitGroup
	for k := range workers {
		group.Go(func() {
			workers[k] = newWorker(d.clone(), seed, uint64(k+1))
			workers[k].run(share)
		})
	}
	group.Wait()
	return workers
}

// allowance is one worker's share of the effort and the time.
type allowance struct {
	moves, used int       // no limit if moves is 0
	from, until time.Time // no limit if until is zero
	stop        <-chan struct{}
}

// progress runs from 0 to 1.
func (a *allowance) progress() float64 {
	select {
	case <-a.stop:
		return 1
	default:
	}
	done := 0.0
	if a.moves > 0 {
		done = float64(a.used) / float64(a.moves)
	}
	if a.until.IsZero() {
		return done
	}
	now := time.Now()
	if !now.Before(a.until) {
		return 1
	}
	return max(done, float64(now.Sub(a.from))/float64(a.until.Sub(a.from)))
}
