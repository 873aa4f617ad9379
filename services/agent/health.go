package agent

import (
	"context"

	"github.com/allotproject/allot/services/agent/supervisor"
)

// watchHealth withholds the whole node while the site's health script fails. Jobs that are running go on.
func (d *devices) watchHealth(ctx context.Context) error {
	health := d.agent.Watch.Health
	if health.Script == "" {
		return nil
	}
	return every(ctx, health.Interval, func() {
		failure := d.checkHealth(ctx)
		d.mu.Lock()
		defer d.mu.Unlock()
		// The first failure's words stand, or a script that prints a temperature would fill the log.
		if ctx.Err() == nil && (failure == "") != (d.sick == "") {
			d.sick = failure
			d.announce()
		}
	})
}

// checkHealth says how the script failed, or nothing if it passed or there is none.
func (d *devices) checkHealth(ctx context.Context) string {
	a := d.agent
	if err := a.Watch.Health.Check(ctx, "the health script", append(supervisor.AgentEnvironment(), "ALLOT_NODE="+a.Name)); err != nil {
		return err.Error()
	}
	return ""
}
