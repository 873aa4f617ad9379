package planner

import (
	"math"
	"slices"
	"sync"
)

const (
	scoutShare = 0.3 // of the allowance
	finalists  = 8
	rounds     = 4
	roundHeat  = 0.12 // at the start of the first round
	heatDecay  = 0.7  // from one round to the next
)

// contender is a finished draft, put aside.
type contender struct {
	spots []spot
	score score
}

func (c contender) clone() contender {
	return contender{cloneSpots(c.spots), score{slices.Clone(c.score.byClass), c.score.earliness}}
}

// perfect reports whether every job has its first possible start, which leaves nothing to search for.
func (c *catalog) perfect(plan contender) bool { return plan.score.earliness == c.mostEarliness }

// tournament decides which large jobs to run, which annealing alone seldom changes. It cools many openings briefly,
// and then, round by round, gives the better half twice the time. A large problem has time for only one contender.
type tournament struct {
	*draft  // which each worker copies
	workers []*worker
	seed    uint64
	total   allowance
	field   []contender // the best first
}

func (t *tournament) play(from contender) contender {
	a := t.total
	t.round(func(w *worker, _ int) []contender { return w.scout(from, a.part(0, scoutShare)) })
	size := min(finalists, len(t.field)/3)
	for r := range rounds {
		if a.progress() >= 1 || t.perfect(t.field[0]) {
			break
		}
		share := a.part(scoutShare, 1).nth(r, rounds)
		heat := roundHeat * math.Pow(heatDecay, float64(r))
		field := t.field[:max(1, size>>r)]
		turns := (len(field) + len(t.workers) - 1) / len(t.workers)
		t.round(func(w *worker, k int) (refined []contender) {
			for turn := range turns {
				refined = append(refined, w.refine(field[(turn*len(t.workers)+k)%len(field)], share.nth(turn, turns), heat))
			}
			return refined
		})
	}
	return t.field[0]
}

// round runs all workers at once, and makes what they return the field.
func (t *tournament) round(work func(w *worker, k int) []contender) {
	results := make([][]contender, len(t.workers))
	var group sync.WaitGroup
	for k := range t.workers {
		group.Go(func() {
			if t.workers[k] == nil {
				t.workers[k] = newWorker(t.clone(), t.seed, uint64(k+1))
				t.workers[k].total = t.total
			}
			results[k] = work(t.workers[k], k)
		})
	}
	group.Wait()
	t.field = slices.Concat(results...)
	slices.SortStableFunc(t.field, func(a, b contender) int { return t.compare(b.score, a.score) })
}
