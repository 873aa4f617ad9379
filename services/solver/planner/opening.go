package planner

import (
	"cmp"
	"slices"
)

// opening is an order in which to build a whole draft. It shortlists the best-ranked jobs up to a share of the free
// room and places those by shape, the awkward ones first, before the rest in order of rank.
type opening struct {
	share float64
	// width is how much a job's GPUs, and chance, add to its awkwardness, against its length: from nearly 0 to 1.
	width float64
	snug  bool // the shortlist gets its snuggest starts, not its earliest
	// replicas is where they go first; nil leaves them where they are.
	replicas []spot
	// lead is a job that goes before all others, and that replicas make way for; or -1.
	lead int
}

// reopen rebuilds the draft's jobs.
func (w *worker) reopen(o opening) {
	w.clearJobs()
	if o.replicas != nil && !w.adoptReplicas(o.replicas) {
		w.undo()
	}
	w.commit()
	w.lineUpShortlist(o)
	if o.lead >= 0 {
		if w.beginMove(); !w.force(o.lead) || !w.replaceReplicas() {
			w.undo()
		}
	}
	for k, e := range w.line {
		switch t := &w.tasks[e.job]; {
		case k%32 == 0 && w.total.progress() >= 1:
			return // a large opening can take longer than the time that is left
		case w.spots[e.job].placed():
		case o.snug:
			w.putSnug(e.job, t.first, t.last)
		default:
			w.putEarliest(e.job, t.first, t.last)
		}
	}
	w.fill(w.ranked[len(w.line):])
}

func (w *worker) lineUpShortlist(o opening) {
	room := 0.0
	for _, free := range w.gpus {
		room += o.share * float64(max(0, free))
	}
	w.line = w.line[:0]
	for _, i := range w.ranked {
		t := &w.tasks[i]
		if room -= float64(t.GPUs * min(t.Length(), w.steps-t.first)); room < 0 {
			break
		}
		w.line = append(w.line, entrant{i, t.class, t.logSteps + o.width*(t.logGPUs+2*w.random.Float64())})
	}
	sortLine(w.line)
}

// usualOpening is quick, and seldom far from the best: long jobs first.
var usualOpening = opening{share: 0.95, width: 0.01, lead: -1}

func (w *worker) randomOpening() opening {
	width := w.random.Float64()
	o := opening{share: 0.7 + 0.4*w.random.Float64(), width: width * width, snug: w.chance(0.7), lead: -1}
	if w.chance(0.5) {
		o.lead = w.someLargeJob()
	}
	if k := w.random.IntN(len(w.replicaPlans) + 1); k < len(w.replicaPlans) {
		o.replicas = w.replicaPlans[k]
	}
	return o
}

// entrant is a job in line for room. Within a class, the highest key goes first.
type entrant struct {
	job, class int
	key        float64
}

func sortLine(line []entrant) {
	slices.SortFunc(line, func(a, b entrant) int {
		switch {
		case a.class != b.class:
			return a.class - b.class
		case a.key != b.key:
			return cmp.Compare(b.key, a.key)
		}
		return a.job - b.job
	})
}
