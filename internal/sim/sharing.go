package sim

import (
	"math"
	"slices"
	"time"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/eventlog"
	"github.com/allotproject/allot/internal/runner"
	"github.com/allotproject/allot/pkg/api"
)

// Workload is how a one-GPU program uses its GPU. Its node's telemetry shows the counters, and never the speeds.
type Workload struct {
	Counters api.Counters
	// Beside has its share of full speed beside each workload with which it can run at all.
	Beside map[*Workload]float64
}

// besideOn finds the process with which an assignment would share its GPU, or returns nil.
func (c *Cluster) besideOn(a *agent, assignment api.Assignment) *process {
	host := c.programs[assignment.Joins]
	if host == nil || host.current == nil || host.current.exit != nil || host.current.members[0] != a || host.current.gpu != assignment.GPUs[0] {
		return nil
	}
	return host.current
}

// clashes reports whether a program cannot run beside another, as when their memory does not fit after all.
func (program *execution) clashes(other *process) bool {
	return other != nil && program.Workload != nil && other.program.Workload != nil && program.Workload.Beside[other.program.Workload] <= 0
}

// setPartner has a process go on at its speed beside another, or alone for nil.
func (c *Cluster) setPartner(p, other *process) {
	speed := 1.0
	if p.partner = other; other != nil && p.program.Workload != nil && other.program.Workload != nil {
		speed = p.program.Workload.Beside[other.program.Workload]
	}
	if p.working.IsZero() || p.stopped {
		p.speed = speed
		return
	}
	if c.now.After(p.working) {
		p.base, p.working = p.done(c.now), c.now
	}
	p.speed = speed
	c.schedule(p)
}

// measure has a node's telemetry sent once all that happens at this instant has.
func (c *Cluster) measure(a *agent, after time.Duration) {
	at := c.now.Add(after)
	if slices.ContainsFunc(a.measuring, at.Equal) {
		return
	}
	a.measuring = append(a.measuring, at)
	c.after(after, func() {
		a.measuring = slices.DeleteFunc(a.measuring, at.Equal)
		if t := c.telemetry(a); len(t.Attempts) > 0 {
			if forecaster := c.service(event.Forecaster); !a.cutOff {
				if watcher, watches := forecaster.core.(runner.Watcher); watches {
					watcher.Watch(&c.state, t, c.now)
					forecaster.wake = c.now
				}
			}
			c.measure(a, c.now.Truncate(eventlog.TelemetryRefresh).Add(eventlog.TelemetryRefresh).Sub(c.now))
		}
	})
}

// telemetry has a slowed job's kernels run for that much less of the time. It has no progress, which would give away the job's length.
func (c *Cluster) telemetry(a *agent) eventlog.Telemetry {
	t := eventlog.Telemetry{Node: a.node, Time: c.now, GPUs: map[string]api.GPUUsage{}}
	for _, assignment := range a.latest.Assignments {
		p := a.processes[event.Assigned(assignment)]
		if p == nil || p.exit != nil || p.program.Workload == nil {
			continue
		}
		counters, pace := p.program.Workload.Counters, p.speed
		if p.stopped || p.working.After(c.now) {
			pace = 0
		}
		t.Attempts = append(t.Attempts, eventlog.AttemptUsage{AttemptID: p.id, Utilization: new(pace * float64(counters.Utilization)), MemoryUsedMiB: new(int(counters.Memory))})
		t.GPUs[p.gpu] = api.GPUUsage{MemoryUtilization: new(int(math.Round(pace * float64(counters.MemoryUtilization))))}
	}
	return t
}
