package policy

import (
	"fmt"
	"slices"
	"time"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

// noticeMargin allows for a notice to reach its node, and for a kill to take effect.
const noticeMargin = 2 * time.Second

// Upkeep is what drains and maintenance windows call for now, and when they next will. Reclamation logs it.
func Upkeep(s *state.State, now time.Time) (events []event.Event, wake time.Time) {
	u := upkeep{state: s, alarm: alarm{now: now}}
	for i := range s.Windows {
		u.keep(&s.Windows[i])
	}
	for _, node := range s.Nodes {
		for i := range node.Closures {
			u.drain(node, &node.Closures[i])
		}
	}
	return u.events, u.wake
}

type upkeep struct {
	alarm
	state   *state.State
	events  []event.Event
	evicted map[api.JobID]bool
}

func (u *upkeep) keep(w *state.Window) {
	switch {
	case u.due(w.Until):
		u.events = append(u.events, &event.MaintenanceEnded{Window: w.ID})
	case w.Begun:
	case u.due(w.From):
		u.events = append(u.events, &event.MaintenanceBegan{Window: w.ID})
	default:
		for _, name := range w.Nodes {
			u.clearFor(w, u.state.Nodes.Find(name))
		}
	}
}

// clearFor gives notice in time for a job to be gone when a window begins, unless its time limit sees to that.
func (u *upkeep) clearFor(w *state.Window, node *state.Node) {
	for _, hold := range node.Holds {
		job := u.state.Working(hold)
		if job != nil && u.now.Add(promised(job, u.now)).After(w.From) && u.due(w.From.Add(-leadTime(u.state, job))) {
			u.evict(job, fmt.Sprintf("node %s has %s", node.Name, windowName(w)))
		}
	}
}

func (u *upkeep) drain(node *state.Node, c *api.Closure) {
	for _, hold := range node.Holds {
		job := u.state.Working(hold)
		if job == nil || !drains(c, hold) {
			continue
		}
		at := c.DrainAt
		if job.Replica != nil && c.Window == 0 { // the solver retires it sooner, once its successor is ready
			at = at.Add(u.state.Services.Find(job.Replica.Service).ReadyTimeout.Std())
		}
		if u.due(at) {
			u.evict(job, describeClosure(node, c))
		}
	}
}

func drains(c *api.Closure, hold api.Assignment) bool {
	return !c.DrainAt.IsZero() && (c.GPU == "" || slices.Contains(hold.GPUs, c.GPU))
}

func (u *upkeep) evict(job *state.Job, reason string) {
	if u.evicted == nil {
		u.evicted = map[api.JobID]bool{}
	}
	if !u.evicted[job.ID] {
		u.evicted[job.ID] = true
		u.events = append(u.events, &event.AttemptReclaimed{AttemptID: job.AttemptID(), Cause: event.Drained, Reason: reason})
	}
}

// leadTime is how long a job may take to leave its GPUs.
func leadTime(s *state.State, job *state.Job) time.Duration {
	lead := job.Grace.Std() + noticeMargin
	if job.Replica != nil {
		lead += s.Services.Find(job.Replica.Service).Drain.Std()
	}
	return lead
}
