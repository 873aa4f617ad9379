package state

import (
	"slices"
	"time"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/pkg/api"
)

// Attempt is one run of a job, on one node or as a gang.
type Attempt struct {
	Allocated time.Time
	Started   time.Time // when its first member did
	Members   []Member  // by rank

	// Cause is the first thing, in log order, that cut the attempt short. What follows from it, such as the rest of
	// a gang crashing, does not count. Culprit is the rank whose exit that was, if it was an exit.
	Cause   event.Cause
	Culprit int

	Notice   *api.Notice
	NoticeAt time.Time
}

// Member is an attempt's share of one node.
type Member struct {
	Node string
	Rank int
	GPUs int
	Exit *event.Exit
}

// Over reports whether every member has exited.
func (a *Attempt) Over() bool {
	return !slices.ContainsFunc(a.Members, func(m Member) bool { return m.Exit == nil })
}

// Nodes lists the attempt's nodes by rank.
func (a *Attempt) Nodes() []string {
	nodes := make([]string, len(a.Members))
	for i, member := range a.Members {
		nodes[i] = member.Node
	}
	return nodes
}

// attempting finds the job whose current attempt is id.
func (s *State) attempting(id event.AttemptID) *Job {
	if job := s.Running.Find(id.Job); job != nil && job.Attempts == id.Attempt {
		return job
	}
	return nil
}

// join adds a node to the attempt that a new assignment names, beginning the attempt if this is its first.
func (s *State) join(node string, a api.Assignment, now time.Time) {
	if job := s.Waiting.Find(a.Job); job != nil && a.Attempt == job.Attempts+1 {
		s.Waiting.remove(job.ID)
		s.Running.add(job)
		job.Attempts++
		job.Attempt = &Attempt{Allocated: now}
		job.WaitReason, job.WaitReasonAt = "", time.Time{}
	}
	if job := s.attempting(event.Assigned(a)); job != nil {
		members := job.Attempt.Members
		i, _ := slices.BinarySearchFunc(members, a.Gang.Rank, func(m Member, rank int) int { return m.Rank - rank })
		job.Attempt.Members = slices.Insert(members, i, Member{Node: node, Rank: a.Gang.Rank, GPUs: len(a.GPUs)})
	}
}

func (s *State) start(e *event.AttemptStarted) {
	if job := s.attempting(e.AttemptID); job != nil && job.Attempt.Started.IsZero() {
		job.Attempt.Started = e.Time
	}
}

func (s *State) stop(e *event.AttemptStopping) {
	job := s.attempting(e.AttemptID)
	if job == nil || job.Attempt.Notice != nil {
		return
	}
	attempt := job.Attempt
	attempt.Notice, attempt.NoticeAt = &e.Notice, e.Time
	if attempt.Cause == "" {
		attempt.Cause = e.Cause
	}
	s.serveNotice(job, attempt.Notice)
}

func (s *State) exit(e *event.AttemptExited) {
	if node := s.Nodes.Find(e.Node); node != nil {
		node.release(e.AttemptID)
	}
	if job := s.attempting(e.AttemptID); job != nil {
		job.Attempt.exit(e.Node, e.Exit)
	}
}

func (a *Attempt) exit(node string, exit event.Exit) {
	rank := slices.IndexFunc(a.Members, func(m Member) bool { return m.Node == node && m.Exit == nil })
	if rank < 0 {
		return
	}
	a.Members[rank].Exit = &exit
	if a.Cause == "" && exit.Cause() != "" {
		a.Cause, a.Culprit = exit.Cause(), rank
	}
}

// endAttempt leaves any member that has not exited holding its GPUs, to be killed.
func (s *State) endAttempt(job *Job) {
	s.serveNotice(job, &kill)
	s.Running.remove(job.ID)
	job.Attempt = nil
}

func (s *State) serveNotice(job *Job, notice *api.Notice) {
	for _, member := range job.Attempt.Members {
		s.Nodes.Find(member.Node).serveNotice(job.AttemptID(), notice)
	}
}
