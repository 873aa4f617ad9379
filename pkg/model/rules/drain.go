package rules

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
)

// NoticeMargin allows for a notice to reach its node, and for a kill to take effect.
const NoticeMargin = 2 * time.Second

// Upkeep is what drains and maintenance windows call for now, and when they next will. Reclamation logs it.
func Upkeep(s *state.State, now time.Time) (events []event.Event, wake time.Time) {
	u := upkeep{state: s, Alarm: Alarm{Now: now}}
	for i := range s.Windows {
		u.keep(&s.Windows[i])
	}
	for _, node := range s.Nodes {
		for i := range node.Closures {
			u.drain(node, &node.Closures[i])
		}
	}
	return u.events, u.Wake
}

type upkeep struct {
	Alarm
	state   *state.State
	events  []event.Event
	evicted map[api.JobID]bool
}

func (u *upkeep) keep(w *state.Window) {
	switch {
	case u.Due(w.Until):
		u.events = append(u.events, &event.MaintenanceEnded{Window: w.ID})
	case w.Begun:
	case u.Due(w.From):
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
		if job != nil && u.Now.Add(Promised(job, u.Now)).After(w.From) && u.Due(w.From.Add(-LeadTime(u.state, job))) {
			u.evict(job, fmt.Sprintf("node %s has %s", node.Name, WindowName(w)))
		}
	}
}

func (u *upkeep) drain(node *state.Node, c *api.Closure) {
	for _, hold := range node.Holds {
		job := u.state.Working(hold)
		if job == nil || !Drains(c, hold) {
			continue
		}
		at := c.DrainAt
		if job.Replica != nil && c.Window == 0 { // the solver retires it sooner, once its successor is ready
			at = at.Add(u.state.Services.Find(job.Replica.Service).ReadyTimeout.Std())
		}
		if u.Due(at) {
			u.evict(job, DescribeClosure(node, c))
		}
	}
}

// Drains reports whether a closure empties what a hold is on.
func Drains(c *api.Closure, hold api.Assignment) bool {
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

// LeadTime is how long a job may take to leave its GPUs.
func LeadTime(s *state.State, job *state.Job) time.Duration {
	lead := job.Grace.Std() + NoticeMargin
	if job.Replica != nil {
		lead += s.Services.Find(job.Replica.Service).Drain.Std()
	}
	return lead
}

// WindowName is how a window is called in a reason.
func WindowName(w *state.Window) string {
	return strings.TrimSuffix(fmt.Sprintf("maintenance window %d (%s)", w.ID, w.Reason), " ()")
}

// DescribeClosure says what is closed, by whom and why.
func DescribeClosure(node *state.Node, c *api.Closure) string {
	if c.GPU != "" {
		return fmt.Sprintf("%s of node %s is %s", c.GPU, node.Name, state.Describe(c))
	}
	return fmt.Sprintf("node %s is %s", node.Name, state.Describe(c))
}
