package planner

import "math"

// Heat is the loss, in typical jobs, that a move may make and still be kept about a third of the time.
const (
	firstHeat = 0.1
	mostHeat  = 1.0
	lastHeat  = 0.015
)

const (
	openingShare = 0.1 // of the allowance
	jobsPerMove  = 8   // an opening counts as a move for every so many jobs
	movesPerLook = 4   // at the clock
)

// run tries openings, and then anneals the best. A large problem cools once over the whole allowance. A small one
// is soon stuck, so it is heated again and again, each time for longer, and half the time from a new opening.
func (w *worker) run(a allowance) {
	for a.progress() < openingShare && !w.perfect() {
		w.tryOpening(&a)
	}
	w.restore(w.best)
	jobs := float64(len(w.ranked))
	for moves, heat := 100+jobs*jobs/2, firstHeat; ; moves *= 1.2 {
		if w.cool(&a, moves, heat); a.progress() >= 1 || w.perfect() {
			return
		}
		heat = firstHeat * math.Pow(mostHeat/firstHeat, w.random.Float64())
		if w.chance(0.5) {
			w.tryOpening(&a)
		}
	}
}

func (w *worker) tryOpening(a *allowance) {
	w.reopen(w.randomOpening())
	w.keepWhole()
	a.used += 1 + len(w.ranked)/jobsPerMove
}

// cool lowers the heat over so many moves, or over what is left of the allowance if that is less.
func (w *worker) cool(a *allowance, moves, from float64) {
	began, used := a.progress(), a.used
	for phase := 0.0; began < 1 && phase < 1 && !w.perfect(); {
		heat := from * math.Pow(lastHeat/from, phase)
		for range movesPerLook {
			w.move(heat)
		}
		a.used += movesPerLook
		phase = max(float64(a.used-used)/moves, (a.progress()-began)/(1-began))
	}
}

// perfect reports whether every job has had its first possible start, which leaves nothing to search for.
func (w *worker) perfect() bool { return w.bestScore.earliness == w.mostEarliness }
