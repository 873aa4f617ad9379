package sim

import (
	"github.com/allotproject/allot/internal/eventlog"
	"github.com/allotproject/allot/internal/runner"
)

// Show gives a node's telemetry to the services that watch it.
func (c *Cluster) Show(t eventlog.Telemetry) {
	t.Time = c.now
	for _, s := range c.services {
		if watcher, watches := s.core.(runner.Watcher); watches {
			watcher.Watch(&c.state, t, c.now)
			s.wake = c.now
		}
	}
}
