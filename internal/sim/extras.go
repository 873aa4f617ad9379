package sim

import (
	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/runner"
)

// Attach adds a service that a simulation does without by default. It sees the events from now on.
func (c *Cluster) Attach(name event.Writer, core runner.Core) {
	c.services = append(c.services, &service{name: name})
	c.Replace(name, core)
}

// Report logs a fact that the made-up agents do not come up with, as from a node's agent.
func (c *Cluster) Report(node string, fact event.Event) { c.report(c.agents[node], fact) }
