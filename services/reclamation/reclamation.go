// Package reclamation decides what the cluster can no longer count on, and what it takes back: nodes that have gone
// silent or fail job after job, GPUs that are faulty or whose job will not die, GPUs that a job leaves idle, and
// nodes that are drained or due for maintenance.
package reclamation

import (
	"context"
	"time"

	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/log/runner"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/rules"
	"github.com/allotproject/allot/pkg/model/state"
)

// Run serves until ctx ends.
func Run(ctx context.Context, env runner.Env) error {
	c := newCore()
	return runner.Run(ctx, env, event.Reclamation, c, c.listen, runner.FollowTelemetry)
}

// NewCore is the service without its I/O.
func NewCore() runner.Core { return newCore() }

type core struct {
	// silent has the nodes that this copy has a view on: since when each is silent, or zero if it is heard.
	silent map[string]time.Time
	heard  map[string]hearing // by node
	// told is since when a node is known to have had an attempt's notice.
	told map[part]time.Time
	// listened is when this copy last made sure that it can hear. It stays zero in a simulation without faults.
	listened time.Time
	// opened is when it began to listen, or last began again.
	opened time.Time
	sights map[string]*sight // by node
	record record

	rules      map[ruleKey]*cluster.IdleRule
	rulesShape uint64
	gauges     []gauge // reused by each review
}

func newCore() *core {
	return &core{
		silent: map[string]time.Time{}, sights: map[string]*sight{}, rules: map[ruleKey]*cluster.IdleRule{},
		heard: map[string]hearing{}, told: map[part]time.Time{},
		record: record{Streaks: map[string][]failure{}, Worked: map[string]time.Time{}, Spoke: map[string]time.Time{}},
	}
}

func (c *core) Decide(s *state.State, now time.Time) (d runner.Decision) {
	if c.dozed(now) {
		c.forget(now) // this process was paused, and a timer got in before the news
	}
	settings := s.Config.Settings()
	for _, node := range s.Nodes {
		if since, observed := c.silent[node.Name]; observed && !d.Full() {
			waiting := c.unstarted(s, node, since)
			c.judge(&d, node, since, len(waiting) > 0, settings.NodeTimeout.Std(), now)
			recall(&d, node, waiting)
		}
		if node.Withholds {
			evacuate(&d, s, node)
		}
	}
	if c.opened.IsZero() {
		c.opened = now
	}
	for _, job := range s.Running {
		if a := job.Attempt; len(c.sights)+len(a.Flags) > 0 && watched(job) && !a.Ending() && !a.Over() && !d.Full() {
			c.review(&d, s, job, now)
		}
		if job.Attempt.Notice != nil {
			c.cordon(&d, s, job, settings.KillTimeout.Std(), now)
		}
	}
	c.forgetConcluded(s)
	c.record.suspect(&d, s, now)
	upkeep, wake := rules.Upkeep(s, now)
	d.Add(upkeep[:min(len(upkeep), eventlog.MaxBatch-len(d.Events))]...)
	d.WakeBy(wake)
	return d
}
