package planner

import "math"

// Heat is the loss, in typical jobs, that a move may make and still be kept about a third of the time.
const (
	leastScoutHeat = 0.1
	mostScoutHeat  = 0.3
	lastHeat       = 0.01
)

const (
	openingShare   = 0.4 // of the scouting, before the first cooling
	openingsPerTry = 8
	scoutMoves     = 2 // for each job
	jobsPerMove    = 4 // an opening counts as a move for every so many jobs
	movesPerLook   = 4 // at the clock
)

// scout collects contenders: the best plan so far, and then new openings, each after a short cooling.
func (w *worker) scout(from contender, a allowance) []contender {
	var found []contender
	w.resume(from)
	for a.progress() < openingShare {
		w.tryOpening(&a)
	}
	for moves := float64(50 + scoutMoves*len(w.ranked)); ; moves *= 1.02 {
		w.restore(w.best.spots)
		w.cool(&a, moves, leastScoutHeat+(mostScoutHeat-leastScoutHeat)*w.random.Float64())
		if found = append(found, w.best.clone()); a.progress() >= 1 || w.perfect(w.best) {
			return found
		}
		w.forget()
		w.tryOpening(&a)
		for tries := 1; tries < openingsPerTry && a.progress() < 1; tries++ {
			w.tryOpening(&a)
		}
	}
}

func (w *worker) tryOpening(a *allowance) {
	w.reopen(w.randomOpening())
	w.keepWhole()
	a.used += 1 + len(w.ranked)/jobsPerMove
}

// refine anneals a contender for a whole allowance. What it returns is no worse.
func (w *worker) refine(c contender, a allowance, heat float64) contender {
	w.resume(c)
	w.cool(&a, math.Inf(1), heat)
	return w.best.clone()
}

// cool lowers the heat over so many moves, or over what is left of the allowance if that is less.
func (w *worker) cool(a *allowance, moves, from float64) {
	began, used := a.progress(), a.used
	for phase := 0.0; began < 1 && phase < 1 && !w.perfect(w.best); {
		heat := from * math.Pow(lastHeat/from, phase)
		for range movesPerLook {
			w.move(heat)
		}
		a.used += movesPerLook
		phase = max(float64(a.used-used)/moves, (a.progress()-began)/(1-began))
	}
}
