package report

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/allotproject/allot/lab/replay"
)

// phase is a time in which a job either waits or runs.
type phase struct {
	from, until time.Duration
	gpus        int
	waiting     bool
}

func phases(jobs []replay.Job) (all []phase) {
	for _, job := range jobs {
		ready := job.Arrival
		for _, run := range job.Runs {
			all = append(all, phase{ready, run.Start, job.GPUs, true}, phase{run.Start, run.End, job.GPUs, false})
			ready = run.End
		}
	}
	return slices.DeleteFunc(all, func(p phase) bool { return p.from == p.until })
}

// timeline has the mean number of GPUs held, and of GPUs waited for, in each of several equal steps.
type timeline struct{ held, queued []float64 }

func overTime(jobs []replay.Job, window time.Duration, steps int) timeline {
	t := timeline{held: make([]float64, steps), queued: make([]float64, steps)}
	step := window.Seconds() / float64(steps)
	for _, p := range phases(jobs) {
		series := t.held
		if p.waiting {
			series = t.queued
		}
		from, until := p.from.Seconds()/step, min(p.until.Seconds()/step, float64(steps))
		for i := int(from); float64(i) < until; i++ {
			series[i] += float64(p.gpus) * (min(until, float64(i+1)) - max(from, float64(i)))
		}
	}
	return t
}

// guaranteeKept is the share of a team's active time in which none of its waiting jobs would have fitted in the
// unused part of its guarantee.
func guaranteeKept(jobs []replay.Job, guaranteed int) float64 {
	type edge struct {
		phase
		at    time.Duration
		count int
	}
	var edges []edge
	for _, p := range phases(jobs) {
		edges = append(edges, edge{p, p.from, 1}, edge{p, p.until, -1})
	}
	slices.SortStableFunc(edges, func(a, b edge) int { return cmp.Compare(a.at, b.at) })

	var then, active, short time.Duration
	held, waiting := 0, map[int]int{} // jobs by size
	for _, e := range edges {
		if held > 0 || len(waiting) > 0 {
			active += e.at - then
		}
		if len(waiting) > 0 && held+slices.Min(slices.Collect(maps.Keys(waiting))) <= guaranteed {
			short += e.at - then
		}
		if then = e.at; !e.waiting {
			held += e.count * e.gpus
		} else if waiting[e.gpus] += e.count; waiting[e.gpus] == 0 {
			delete(waiting, e.gpus)
		}
	}
	if active == 0 {
		return 1
	}
	return share((active - short).Seconds(), active.Seconds())
}
