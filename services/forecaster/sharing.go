package forecaster

import (
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/log/runner"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/rules"
	"github.com/allotproject/allot/pkg/model/state"
)

// Smaller changes than these are not worth an event.
const (
	utilizationChange = 10 // points
	memoryGrowth      = 20 // a twentieth
	speedChange       = 50 // thousandths
)

// Watch implements [runner.Watcher].
func (c *core) Watch(s *state.State, t eventlog.Telemetry, now time.Time) {
	node := s.Nodes.Find(t.Node)
	if node == nil || !s.Config.Sharing.Enabled {
		return
	}
	for _, held := range node.Holds {
		id := event.Assigned(held)
		job := unlessReplica(s, id)
		if job == nil || !rules.Sharer(&job.Terms) {
			continue
		}
		if c.gauges[job.ID] == nil || c.gauges[job.ID].attempt != id.Attempt {
			c.gauges[job.ID] = c.gauges[job.ID].next(id.Attempt)
		}
		c.gauges[job.ID].read(t.Attempt(id), t.GPUs[held.GPUs[0]], job.Attempt.Sharing.With, now)
	}
}

// decideSharing closes the windows that are due, and logs what the state does not have of them yet.
func (c *core) decideSharing(d *runner.Decision, s *state.State, now time.Time) {
	if !s.Config.Sharing.Enabled {
		return
	}
	window := s.Config.Sharing.OrDefaults().Window.Std()
	for _, job := range s.Running {
		g, partner := c.gaugeOf(job), s.Partner(job)
		if g == nil || d.Full() {
			continue
		}
		if partner == nil && g.due(d, window, now) {
			g.closeAlone(now)
		}
		if counters := g.counters(job.Counters); differ(counters, job.Counters) {
			d.Add(&event.JobProfiled{Job: job.ID, Counters: counters, Measured: true})
		} else if partner != nil && job.ID < partner.ID && c.gaugeOf(partner) != nil {
			c.judgePair(d, s, [2]*state.Job{job, partner}, window, now)
		}
	}
	c.memory.Likes.decide(d, s)
}

// gaugeOf is nil until the job's attempt has been read beside its present partner, or alone if it has none.
func (c *core) gaugeOf(job *state.Job) *gauge {
	if g := c.gauges[job.ID]; g != nil && g.attempt == job.Attempts && g.partner == job.Attempt.Sharing.With {
		return g
	}
	return nil
}

func differ(measured, known api.Counters) bool {
	apart := func(a, b int) bool { return max(a-b, b-a) >= utilizationChange }
	return apart(measured.Utilization, known.Utilization) || apart(measured.MemoryUtilization, known.MemoryUtilization) ||
		measured.Memory > known.Memory+known.Memory/memoryGrowth
}

// judgePair starts a pair's windows once both work, since a job that is still loading is not being slowed.
func (c *core) judgePair(d *runner.Decision, s *state.State, jobs [2]*state.Job, window time.Duration, now time.Time) {
	a, b := c.gauges[jobs[0].ID], c.gauges[jobs[1].ID]
	switch {
	case !a.working() || !b.working():
		return
	case !a.opened.Equal(b.opened):
		a.reopen(now)
		b.reopen(now)
		a.bad = jobs[0].Attempt.Sharing.Bad
	}
	if a.due(d, window, now) {
		a.closeShared(jobs[0].Counters, now)
		b.closeShared(jobs[1].Counters, now)
		d.WakeBy(now.Add(window))
		floor := rules.Floor(s, jobs[0], jobs[1], now)
		if a.bad++; !a.below(floor) && !b.below(floor) {
			a.bad = 0
		}
	}
	observed, news := &event.PairObserved{Bad: min(a.bad, rules.BadWindows)}, false
	for i, g := range []*gauge{a, b} {
		logged := jobs[i].Attempt.Sharing
		observed.Pair[i] = event.Partner{AttemptID: jobs[i].AttemptID(), Permille: g.speed}
		news = news || g.speed > 0 && (logged.Permille == 0 || max(g.speed-logged.Permille, logged.Permille-g.speed) >= speedChange || logged.Bad != observed.Bad)
	}
	if news {
		d.Add(observed)
	}
}
