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

func describeClosure(node *state.Node, c *api.Closure) string {
	if c.GPU != "" {
		return fmt.Sprintf("%s of node %s is %s", c.GPU, node.Name, state.Describe(c))
	}
	return fmt.Sprintf("node %s is %s", node.Name, state.Describe(c))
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

// handover is how long before a window a replica's successor is started. That may have to displace someone first.
func handover(s *state.State, replica *state.Job) time.Duration {
	return leadTime(s, replica) + 2*s.Services.Find(replica.Replica.Service).Warming() + StepLength
}

// relieve takes the replicas that must leave their nodes out of the count, so that successors are added, and retires
// each as soon as the service can do without it.
func (sc *scaling) relieve(replicas []*state.Job, needed int) []*state.Job {
	spare := -needed
	for _, job := range replicas {
		if job.Replica.Ready {
			spare++
		}
	}
	return slices.DeleteFunc(replicas, func(job *state.Job) bool {
		switch {
		case job.Attempt == nil || !sc.mustLeave(job):
			return false
		case !job.Replica.Ready:
			sc.retire(job, event.Replaced)
		case spare > 0:
			sc.retire(job, event.Replaced)
			spare--
		}
		return true
	})
}

func (sc *scaling) mustLeave(replica *state.Job) bool {
	node := sc.state.Nodes.Find(replica.Attempt.Members[0].Node)
	for i := range node.Closures {
		c := &node.Closures[i]
		if slices.ContainsFunc(node.Holds, func(hold api.Assignment) bool { return hold.Job == replica.ID && drains(c, hold) }) && sc.due(c.DrainAt) {
			return true
		}
	}
	return slices.ContainsFunc(sc.state.Windows, func(w state.Window) bool {
		return w.Covers(node.Name) && sc.due(w.From.Add(-handover(sc.state, replica)))
	})
}
