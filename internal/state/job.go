package state

import (
	"cmp"
	"slices"
	"time"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/pkg/api"
)

// Job is a job that has not finished. Its command stays in the log, at Admitted.
type Job struct {
	ID api.JobID
	event.Terms
	User      string
	Admitted  uint64
	Submitted time.Time

	Attempts int      // made so far, the current one included
	Attempt  *Attempt // nil while it waits
	Faults   int      // attempts lost to faults
	RetryAt  time.Time

	CancelledBy  string
	WaitReason   api.WaitReason
	WaitReasonAt time.Time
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
	if i, found := jobs.search(id); found {
		return jobs[i]
	}
	return nil
}

func (jobs Jobs) search(id api.JobID) (int, bool) {
	return slices.BinarySearchFunc(jobs, id, func(job *Job, id api.JobID) int { return cmp.Compare(job.ID, id) })
}

func (jobs *Jobs) add(job *Job) {
	i, _ := jobs.search(job.ID)
	*jobs = slices.Insert(*jobs, i, job)
}

func (jobs *Jobs) remove(id api.JobID) {
	if i, found := jobs.search(id); found {
		*jobs = slices.Delete(*jobs, i, i+1)
	}
}

func (s *State) admit(e *event.JobAdmitted) {
	if e.Job <= s.LastJob {
		return
	}
	s.LastJob = e.Job
	s.Waiting.add(&Job{ID: e.Job, Terms: e.Terms, User: e.User, Admitted: e.Seq, Submitted: e.Time})
}

func (s *State) requeue(e *event.JobRequeued) {
	job := s.attempting(e.AttemptID)
	if job == nil {
		return
	}
	s.endAttempt(job)
	job.RetryAt = e.RetryAt
	if e.Cause == event.Fault {
		job.Faults++
	}
	s.Waiting.add(job)
}

// finish is final even if the solver slipped in an attempt that its writer had not seen. That attempt is then stopped.
func (s *State) finish(e *event.JobFinished) {
	if job := s.Running.Find(e.Job); job != nil {
		s.endAttempt(job)
	}
	s.Waiting.remove(e.Job)
}
