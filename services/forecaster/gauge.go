package forecaster

import (
	"cmp"
	"math"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/log/runner"
	"github.com/allotproject/allot/pkg/model/interference"
)

const (
	// leastSteps is how often a job's progress must move in a window to give a rate.
	leastSteps = 3
	// leastUtilization is what a job must have alone for a fall in it to mean anything.
	leastUtilization = 2
)

// gauge measures a one-GPU job, window by window: how it runs alone, and how fast beside another.
type gauge struct {
	attempt int
	partner api.JobID

	// The latest reading stands until the next, or until it is too old.
	heard, counted time.Time
	own            eventlog.AttemptUsage
	memoryBusy     *int

	opened time.Time // the window; zero until the job is seen to work
	window

	alone     api.Counters // without its memory
	windows   int          // that it had alone
	aloneRate float64      // progress a second
	peak      api.Size

	speed int // in the last window beside its partner, or zero
	bad   int
}

// window adds up readings by the seconds for which they stood.
type window struct {
	seconds, utilization, memoryUtilization float64

	steps       int // of progress, the first and last of which are kept
	first, last step
}

type step struct {
	at   time.Time
	done float64
}

// next is the gauge of a job's new attempt, which keeps what is known of the job. A nil gauge has nothing.
func (g *gauge) next(attempt int) *gauge {
	if g == nil {
		return &gauge{attempt: attempt}
	}
	return &gauge{attempt: attempt, alone: g.alone, windows: g.windows, aloneRate: g.aloneRate, peak: g.peak}
}

func (g *gauge) read(own eventlog.AttemptUsage, device api.GPUUsage, partner api.JobID, now time.Time) {
	if partner != g.partner {
		g.partner, g.opened, g.window, g.speed, g.bad = partner, time.Time{}, window{}, 0, 0
	}
	g.count(now)
	moved := own.Progress != nil && g.own.Progress != nil && *own.Progress > *g.own.Progress
	g.heard, g.own, g.memoryBusy = now, own, device.MemoryUtilization
	if own.MemoryUsedMiB != nil {
		g.peak = max(g.peak, api.Size(*own.MemoryUsedMiB))
	}
	if !g.working() && (moved || own.Utilization != nil && *own.Utilization > 0) {
		g.reopen(now)
	}
	if moved {
		if g.last = (step{now, *own.Progress}); g.steps == 0 {
			g.first = g.last
		}
		g.steps++
	}
}

func (g *gauge) working() bool { return !g.opened.IsZero() }

func (g *gauge) count(now time.Time) {
	if seconds := now.Sub(g.counted).Seconds(); g.own.Utilization != nil && now.Sub(g.heard) <= eventlog.TelemetryLife {
		g.seconds, g.utilization = g.seconds+seconds, g.utilization+seconds**g.own.Utilization
		g.memoryUtilization += seconds * float64(*cmp.Or(g.memoryBusy, new(0)))
	}
	g.counted = now
}

func (g *gauge) reopen(now time.Time) { g.opened, g.counted, g.window = now, now, window{} }

// due reports whether the window is over. It asks for no wake-up for a node that has fallen silent.
func (g *gauge) due(d *runner.Decision, length time.Duration, now time.Time) bool {
	return g.working() && now.Sub(g.heard) <= eventlog.TelemetryLife && d.Due(g.opened.Add(length), now)
}

// rate is zero if the job does not report its progress often enough.
func (w *window) rate() float64 {
	if w.steps < leastSteps || !w.last.at.After(w.first.at) {
		return 0
	}
	return (w.last.done - w.first.done) / w.last.at.Sub(w.first.at).Seconds()
}

// closeAlone averages over the last several windows, so that a pause for validation or a checkpoint does not set the figures.
func (g *gauge) closeAlone(now time.Time) {
	const remembered = 8
	g.count(now)
	g.windows = min(g.windows+1, remembered)
	blend := func(old, latest float64) float64 { return old + (latest-old)/float64(g.windows) }
	if g.seconds > 0 {
		g.alone.Utilization = int(math.Round(blend(float64(g.alone.Utilization), g.utilization/g.seconds)))
		g.alone.MemoryUtilization = int(math.Round(blend(float64(g.alone.MemoryUtilization), g.memoryUtilization/g.seconds)))
	}
	if rate := g.rate(); rate > 0 {
		g.aloneRate = blend(cmp.Or(g.aloneRate, rate), rate)
	}
	g.reopen(now)
}

// closeShared goes by the job's progress if it has reported that alone too, and otherwise by the time for which its
// kernels ran, which falls as its speed does.
func (g *gauge) closeShared(alone api.Counters, now time.Time) {
	g.count(now)
	speed := func(share float64) int { return max(1, int(math.Round(interference.Full*min(1, share)))) }
	switch rate := g.rate(); {
	case rate > 0 && g.aloneRate > 0:
		g.speed = speed(rate / g.aloneRate)
	case g.seconds > 0 && alone.Utilization >= leastUtilization:
		g.speed = speed(g.utilization / g.seconds / float64(alone.Utilization))
	default:
		g.speed = 0
	}
	g.reopen(now)
}

func (g *gauge) below(floor int) bool { return g.speed > 0 && g.speed < floor }

// counters are the known ones, brought up to date. Nothing is said of a job before its first window alone.
func (g *gauge) counters(known api.Counters) api.Counters {
	if g.alone.Utilization > 0 && g.peak > 0 {
		known.Utilization, known.MemoryUtilization = g.alone.Utilization, g.alone.MemoryUtilization
	} else if known.Memory == 0 {
		return known
	}
	known.Memory = max(known.Memory, g.peak)
	return known
}
