// Package state is the one fold that every service shares: the log's events in, the live jobs, nodes and teams out.
//
// The fold is pure and total. Writers decide side by side, so it must make sense of any order of their events;
// one that comes too late to matter changes nothing.
package state

import (
	"time"

	"github.com/allotproject/allot/internal/cluster"
	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/pkg/api"
)

// State is the cluster after some prefix of the log. Only [State.Apply] changes it. The zero value is an empty log.
type State struct {
	Seq     uint64
	Time    time.Time               // of the event at Seq
	Writers map[event.Writer]uint64 // each writer's last sequence, which fences its next append

	LastRequest uint64
	LastJob     api.JobID
	Config      cluster.Config

	Waiting Jobs
	Running Jobs // those with an attempt, from its allocation until it is concluded
	Nodes   Nodes
}

// Job finds a job that has not finished.
func (s *State) Job(id api.JobID) *Job {
	if job := s.Running.Find(id); job != nil {
		return job
	}
	return s.Waiting.Find(id)
}

// Apply folds in the next event.
func (s *State) Apply(e event.Event) {
	head := e.Head()
	if s.Writers == nil {
		s.Writers = map[event.Writer]uint64{}
	}
	s.Seq, s.Time, s.Writers[head.Writer] = head.Seq, head.Time, head.Seq
	if answer, ok := e.(event.Answerer); ok {
		s.LastRequest = max(s.LastRequest, answer.Answered().Request)
	}

	switch e := e.(type) {
	case *event.Configured:
		s.Config = e.Config
	case *event.JobAdmitted:
		s.admit(e)
	case *event.JobCancelling:
		if job := s.Job(e.Job); job != nil {
			job.CancelledBy = e.User
		}
	case *event.JobWaiting:
		if job := s.Waiting.Find(e.Job); job != nil {
			job.WaitReason, job.WaitReasonAt = e.Reason, e.Time
		}
	case *event.Allocation:
		s.allocate(e)
	case *event.AttemptStarted:
		s.start(e)
	case *event.AttemptStopping:
		s.stop(e)
	case *event.AttemptExited:
		s.exit(e)
	case *event.JobRequeued:
		s.requeue(e)
	case *event.JobFinished:
		s.finish(e)
	case *event.NodeRegistered:
		s.register(e)
	case *event.NodeLeft:
		if node := s.Nodes.Find(e.Node); node != nil {
			node.State = api.NodeLeft
		}
	}
}
