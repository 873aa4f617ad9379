package state

import (
	"slices"
	"sort"
	"time"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/pkg/api"
)

// Job is a job that has not finished. Its command stays in the log, at Admitted.
type Job struct {
	ID api.JobID
	event.Terms
	User      string
	Account   string // empty for a node's default
	Admitted  uint64
	Request   uint64 // under which its environment is kept
	Submitted time.Time
	Task      Task         // zero unless it is one
	Trace     *event.Trace `json:",omitempty"` // of its admission

	After    []Dependency // that are not met yet
	BrokenBy api.JobID    // a job that it needed to succeed, and that did not

	Attempts int      // made so far, the current one included
	Attempt  *Attempt // nil while it waits
	Faults   int      // attempts lost to faults
	Retried  int      // attempts that failed by themselves
	RetryAt  time.Time
	LastRun  Run // zero until an attempt that started has ended

	Displacements int
	Kept, Lost    time.Duration // running time of its earlier attempts
	Permille      int           // done, as it last reported
	Runtime       api.Runtime   // zero until the forecaster has guessed

	Queued      time.Time     // when it last began to wait
	Waited      time.Duration // before that
	Reservation *Reservation

	Replica *Replica // nil unless it is one

	Extended    api.Duration // in all, against being stopped as idle
	SparedUntil time.Time

	CancelledBy  string
	WaitReason   api.WaitReason
	WaitReasonAt time.Time
}

// Reservation is a promise of GPUs, and when the job first got one.
type Reservation struct {
	event.Reservation
	Since time.Time
	// Earned is set if it was ever for a long wait or a deadline.
	Earned bool
}

// Worked is the running time that counts toward the job's runtime and time limit.
func (j *Job) Worked(now time.Time) time.Duration {
	if j.Attempt == nil {
		return j.Kept
	}
	return j.Kept + j.Attempt.Ran(now)
}

// AttemptID names the job's latest attempt.
func (j *Job) AttemptID() event.AttemptID { return event.AttemptID{Job: j.ID, Attempt: j.Attempts} }

// State is how the job looks to its user.
func (j *Job) State() api.JobState {
	switch {
	case j.Attempt == nil:
		return api.Pending
	case j.Attempt.Notice != nil:
		return api.Stopping
	}
	return api.Running
}

// Jobs is a set of jobs in the order of their ids, so that walking it is reproducible.
type Jobs []*Job

// Find returns nil if the job is not in the set.
func (jobs Jobs) Find(id api.JobID) *Job {
	if i, found := jobs.Search(id); found {
		return jobs[i]
	}
	return nil
}

// Search gives the index at which a job is, or would be.
func (jobs Jobs) Search(id api.JobID) (int, bool) {
	i := sort.Search(len(jobs), func(i int) bool { return jobs[i].ID >= id })
	return i, i < len(jobs) && jobs[i].ID == id
}

func (jobs *Jobs) add(job *Job) {
	i, _ := jobs.Search(job.ID)
	*jobs = slices.Insert(*jobs, i, job)
}

func (jobs *Jobs) remove(id api.JobID) {
	if i, found := jobs.Search(id); found {
		*jobs = slices.Delete(*jobs, i, i+1)
	}
}

func (s *State) admit(e *event.JobAdmitted) {
	if e.Job <= s.LastJob || e.Job >= api.FirstReplica {
		return
	}
	first := Job{Terms: e.Terms, User: e.User, Account: e.Account, Admitted: e.Seq, Request: e.Request, Submitted: e.Time, Trace: e.Trace}
	first.After = append(s.dependencies(e.AfterOK, true), s.dependencies(e.AfterAny, false)...)
	s.resolve(&first)
	s.forgetTroubles(first.DataNeeds()...)
	if e.Array.Count > 0 {
		first.Task, s.Arrays[e.Job] = Task{Array: e.Job, Throttle: e.Array.Throttle}, e.Last()
	}
	for id := e.Job; id <= e.Last(); id++ {
		job := first
		job.ID, s.LastJob = id, id
		if s.enqueue(&job); len(job.After) > 0 {
			s.Dependents = append(s.Dependents, id)
		}
	}
}

// Blocked reports whether a job waits for something that no GPU would change: a release, or other jobs.
func (j *Job) Blocked() bool { return j.Hold || len(j.After) > 0 }

func (s *State) cancel(e *event.JobCancelling) {
	for _, id := range append([]api.JobID{e.Job}, e.Jobs...) {
		if job := s.Job(id); job != nil {
			job.CancelledBy = e.User
			s.withdraw(job)
		}
	}
}

func (s *State) change(e *event.JobChanged) {
	for _, id := range e.Jobs {
		if job := s.Running.Find(id); job != nil {
			job.Terms = job.Changed(e.Change, true)
		} else if job := s.Waiting.Find(id); job != nil {
			s.amend(job, func() { job.Terms = job.Changed(e.Change, false) })
		}
	}
}

// amend changes a waiting job. Time spent blocked does not count as waiting, and what was promised may no longer fit.
func (s *State) amend(job *Job, change func()) {
	before := *job
	s.account(job, 0, -job.Amount())
	change()
	s.account(job, 0, job.Amount())
	if before.Blocked() && job.Queued.Before(s.Time) {
		job.Queued = s.Time
	}
	if job.Blocked() || job.GPUs != before.GPUs || job.Tier != before.Tier || job.TimeLimit != before.TimeLimit {
		job.Reservation = nil
	}
}

func (s *State) enqueue(job *Job) {
	job.Queued = s.Time
	if job.EarliestStart.After(s.Time) {
		job.Queued = job.EarliestStart
	}
	s.Waiting.add(job)
	s.account(job, 0, job.Amount())
}

func (s *State) dequeue(job *Job) {
	job.Waited += max(0, s.Time.Sub(job.Queued))
	job.WaitReason, job.WaitReasonAt, job.Reservation = "", time.Time{}, nil
	s.Waiting.remove(job.ID)
	s.account(job, 0, -job.Amount())
}

// reserve also takes a running job, which is about to move.
func (s *State) reserve(e *event.JobReserved) {
	job := s.Job(e.Job)
	if job == nil {
		return
	}
	gpus := 0
	for _, part := range e.Parts {
		gpus += part.GPUs
	}
	if len(e.Parts) > 0 && (gpus != job.GPUs || job.Blocked()) { // it was changed meanwhile
		return
	}
	next := &Reservation{Reservation: e.Reservation, Since: e.Time, Earned: e.Purpose == event.Overdue || e.Purpose == event.Timed && !job.Deadline.IsZero()}
	if before := job.Reservation; before != nil {
		next.Since, next.Earned = before.Since, next.Earned || before.Earned
	}
	if job.Reservation = next; len(e.Parts) == 0 {
		job.Reservation = nil
	}
}

func (s *State) requeue(e *event.JobRequeued) {
	job := s.Attempting(e.AttemptID)
	if job == nil {
		return
	}
	job.noteRun()
	s.endAttempt(job)
	job.RetryAt, job.Kept, job.Lost = e.RetryAt, job.Kept+e.Kept.Std(), job.Lost+e.Lost.Std()
	if e.Lost > 0 {
		job.Permille = 0 // until it says where it resumed
	}
	switch e.Cause {
	case event.Fault:
		job.Faults++
	case event.Failure:
		job.Retried++
	case event.Displaced:
		job.Displacements++
	}
	s.enqueue(job)
}

// finish is final even if the solver slipped in an attempt that its writer had not seen. That attempt is then stopped.
func (s *State) finish(e *event.JobFinished) {
	job := s.Job(e.Job)
	switch {
	case job == nil:
		return
	case job.Attempt != nil:
		s.endAttempt(job)
	default:
		s.dequeue(job)
	}
	if job.Replica != nil {
		s.replicaFinished(job, e)
	} else {
		s.tellDependents(job.ID, e.State == api.Succeeded)
	}
}
