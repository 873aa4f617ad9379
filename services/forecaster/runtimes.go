package forecaster

import (
	"time"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/predict"
	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

// minPermille is the least progress to extrapolate from. Before that, a job is mostly starting up.
const minPermille = 20

// runtimes is what the log has shown of how long jobs run, and which jobs are due a guess.
type runtimes struct {
	Model    predict.Runtimes
	Accuracy api.Accuracy
	Jobs     map[api.JobID]*watched
	Agenda   agenda
}

// watched is a job that has not finished.
type watched struct {
	First api.Runtime // the guess by which the forecaster is judged
	Due   time.Time
	// Implied is the runtime that its latest report of progress points to, or zero.
	Implied time.Duration
}

func (r *runtimes) fold(s *state.State, e event.Event) {
	switch e := e.(type) {
	case *event.JobAdmitted:
		if e.Job > s.LastJob {
			r.admitted(e)
		}
	case *event.JobPredicted:
		if job := s.Job(e.Job); job != nil {
			r.predicted(job, e)
		}
	case *event.AttemptStarted:
		if job := unlessReplica(s, e.AttemptID); job != nil && job.Attempt.Started.IsZero() && guessed(job) {
			r.schedule(job.ID, outlives(job, job.Runtime, e.Time))
		}
	case *event.AttemptProgressed:
		if job := unlessReplica(s, e.AttemptID); job != nil && e.Permille >= minPermille && e.Permille != job.Permille {
			r.progressed(job, e)
		}
	case *event.JobRequeued:
		if job := unlessReplica(s, e.AttemptID); job != nil && guessed(job) {
			r.schedule(job.ID, time.Time{})
		}
	case *event.JobFinished:
		if job := s.Job(e.Job); job != nil && job.Replica == nil {
			r.finished(job, e.Time)
		}
	}
}

// unlessReplica is [state.State.Attempting] for jobs that have a runtime.
func unlessReplica(s *state.State, id event.AttemptID) *state.Job {
	if job := s.Attempting(id); job != nil && job.Replica == nil {
		return job
	}
	return nil
}

func guessed(job *state.Job) bool { return job.Runtime.Median > 0 }

func started(job *state.Job) bool { return job.Attempt != nil && !job.Attempt.Started.IsZero() }

// outlives is when a job that runs on from now passes a guess, or zero if its time limit will end it first.
func outlives(job *state.Job, guess api.Runtime, now time.Time) time.Time {
	if job.TimeLimit > 0 && guess.Median >= job.TimeLimit {
		return time.Time{}
	}
	return now.Add(guess.Median.Std() - job.Worked(now))
}

func (r *runtimes) schedule(id api.JobID, at time.Time) {
	w := r.Jobs[id]
	r.Agenda.move(id, w.Due, at)
	w.Due = at
}

func (r *runtimes) admitted(e *event.JobAdmitted) {
	if r.Jobs == nil {
		r.Jobs = map[api.JobID]*watched{}
	}
	for id := e.Job; id <= e.Last(); id++ {
		r.Jobs[id] = &watched{}
		r.schedule(id, e.Time)
	}
}

func (r *runtimes) predicted(job *state.Job, e *event.JobPredicted) {
	if !guessed(job) {
		r.Jobs[job.ID].First = e.Runtime
	}
	var next time.Time
	if started(job) {
		next = outlives(job, e.Runtime, e.Time)
	}
	r.schedule(job.ID, next)
}

// progressed asks for a new guess at a job's first report, and at any that moves its end materially.
func (r *runtimes) progressed(job *state.Job, e *event.AttemptProgressed) {
	w, worked := r.Jobs[job.ID], job.Worked(e.Time)
	first := w.Implied == 0
	w.Implied = worked / time.Duration(min(e.Permille, 1000)) * 1000
	median := job.Runtime.Median.Std()
	if first || (atMostLimit(job, w.Implied).Std()-median).Abs() > max(minRemaining, (median-worked)/4, median/20) {
		r.schedule(job.ID, e.Time)
	}
}

func (r *runtimes) finished(job *state.Job, now time.Time) {
	first := r.Jobs[job.ID].First
	r.schedule(job.ID, time.Time{})
	delete(r.Jobs, job.ID)
	if !started(job) && job.Kept == 0 {
		return
	}
	ran := max(time.Second, job.Worked(now))
	r.Model.Learn(describe(job), ran)
	if guessed(job) {
		r.score(first, api.Duration(ran))
	}
}

func (r *runtimes) score(guess api.Runtime, ran api.Duration) {
	r.Accuracy.Jobs++
	if ran <= 2*guess.Median && guess.Median <= 2*ran {
		r.Accuracy.WithinTwo++
	}
	if guess.Low <= ran && ran <= guess.High {
		r.Accuracy.WithinRange++
	}
}

func describe(job *state.Job) predict.Job {
	return predict.Job{User: job.User, Name: job.Name, Kind: job.Kind, GPUs: job.GPUs, TimeLimit: job.TimeLimit.Std()}
}
