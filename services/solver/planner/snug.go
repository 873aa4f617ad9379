package planner

import "math"

// snugStarts limits the starts that are compared, for long horizons with much room.
const snugStarts = 32

// putSnug gives a job the start in [first, last] at which it leaves the fewest slivers of room, if it has any start.
func (w *worker) putSnug(i, first, last int) bool {
	t := &w.tasks[i]
	best, most := -1, math.Inf(-1)
	for start, tried := first, 0; tried < snugStarts; start, tried = start+1, tried+1 {
		if start, w.found = w.earliest(t.Job, t.fleet, start, last, w.found[:0]); len(w.found) == 0 {
			break
		}
		tieBreak := 0.3*w.random.Float64() - 0.5*float64(start)/float64(w.steps)
		if fit := w.contact(w.found, start, min(w.steps, start+t.Length())) + tieBreak; fit > most {
			best, most = start, fit
		}
	}
	return best >= 0 && w.putEarliest(i, best, best)
}

// contact scores each part 1 for having no room just before it, 1 for none just after, and up to 1 for filling its node.
func (b *board) contact(parts []Part, start, end int) float64 {
	sides, filled := 0, 0
	for _, part := range parts {
		if start == 0 || !b.hasGPUs(part.Node, part.GPUs, start-1, start) {
			sides++
		}
		if end == b.steps || !b.hasGPUs(part.Node, part.GPUs, end, end+1) {
			sides++
		}
		for t := start; t < end; t++ {
			if int(b.gpus[t*len(b.nodes)+part.Node]) == part.GPUs {
				filled++
			}
		}
	}
	return float64(sides) + float64(filled)/float64(end-start)
}
