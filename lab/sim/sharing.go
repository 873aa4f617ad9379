package sim

import (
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
