package main

import (
	"fmt"
	"math"
)

// judge notes each target that a measurement misses.
func (b *bench) judge(m *measurement) {
	want := func(met bool, format string, args ...any) {
		if !met {
			b.misses = append(b.misses, "MISSED "+m.name+": "+fmt.Sprintf(format, args...))
		}
	}
	gpus, quick := m.file.GPUs(), m.quick.Value
	want(m.least.Value >= m.priority.Value, "%g with no budget is below priority", m.least.Value)
	want(m.full.Bound == nil || *m.full.Bound >= m.full.Value, "the bound is below the value")
	want(gpus > 1024 || quick > m.priority.Value || len(m.quick.Unplaced) == 0 || quick >= m.bound(), "%g in 15 ms is not above priority", quick)
	want(gpus != 64 || quick >= 0.96*m.bound(), "%g in 15 ms is under 96%% of the bound", quick)
	want(m.alone == nil || quick > *m.alone, "%g in 15 ms does not beat HiGHS alone", quick)
	want(m.quick.SolveMS <= 1.2*max(15, m.least.SolveMS), "a budget of 15 ms took %g ms", m.quick.SolveMS)
	want(m.full.SolveMS <= 1200, "a budget of 1 s took %g ms", m.full.SolveMS)
	want(gpus > 4096 || m.full.peakMB < 500, "took %d MB", m.full.peakMB)
	if r := m.reference; r != nil {
		want(math.Abs(m.fifo.Value-r.fifo) < 0.01, "fifo is %g, not %g", m.fifo.Value, r.fifo)
		want(math.Abs(m.priority.Value-r.priority) < 0.01, "priority is %g, not %g", m.priority.Value, r.priority)
		want(m.full.Value >= r.target, "%g in 1 s is under the target of %g", m.full.Value, r.target)
		want(gpus > 16 || !r.proven || quick >= 0.97*r.bound, "%g in 15 ms is under 97%% of the optimum", quick)
	}
}
