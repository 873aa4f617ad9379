// Package policy holds the cluster's rules: who is owed what, who goes first, and who may displace whom.
// It states them as problems for the planner, and turns the answers into the solver's events.
//
// Start reading at [Scheduler.Next]. Every rule is a function of the state and the time, so that anyone who folds the log
// can repeat a decision and say why it fell as it did.
package policy

import (
	"time"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/state"
)

// StepLength is the grain of the future. The present is exact.
const StepLength = 5 * time.Minute

// Step numbers the timestep that holds t.
func Step(t time.Time) int64 { return t.Unix() / int64(StepLength/time.Second) }

const (
	// unknownRuntime stands in until the forecaster has guessed.
	unknownRuntime = time.Hour
	// forever is how long a job without a time limit may be counted on to run.
	forever = 100 * 365 * 24 * time.Hour
)

// Remaining is the running time that a job most likely still needs.
func Remaining(job *state.Job, now time.Time) time.Duration {
	return remainingOf(job.Runtime.Median.Std(), job, now)
}

// remainingAtWorst is what a job will seldom exceed.
func remainingAtWorst(job *state.Job, now time.Time) time.Duration {
	return remainingOf(job.Runtime.High.Std(), job, now)
}

func remainingOf(runtime time.Duration, job *state.Job, now time.Time) time.Duration {
	if job.Replica != nil {
		return min(max(plannedEnd(job).Sub(now), time.Second), 2*bookingHorizon)
	}
	if runtime == 0 {
		runtime = unknownRuntime
	}
	worked := job.Worked(now)
	left := runtime - worked
	if left <= 0 { // it has outlived the guess, and the next is not in yet
		left = max(worked/2, time.Second)
	}
	if job.TimeLimit > 0 {
		left = min(left, max(time.Second, job.TimeLimit.Std()-worked))
	}
	return left
}

// promised is how long a job can hold its GPUs at the most. Runtimes are guesses; time limits are promises.
func promised(job *state.Job, now time.Time) time.Duration {
	if job.TimeLimit == 0 {
		return forever
	}
	return max(time.Second, job.TimeLimit.Std()-job.Worked(now)+job.Grace.Std())
}

// latestStart is when a job must start in order to meet its deadline. It is zero if the job has none.
func latestStart(job *state.Job) time.Time {
	if job.Deadline.IsZero() {
		return time.Time{}
	}
	return job.Deadline.Add(job.Kept - job.TimeLimit.Std())
}

// Expiry is when a waiting job fails for its deadline, or zero. One whose GPUs are being cleared may be a little late.
func Expiry(job *state.Job) time.Time {
	switch {
	case job.Deadline.IsZero():
		return time.Time{}
	case job.Reservation != nil && (len(job.Data) == 0 || job.Reservation.Purpose == event.Pinned): // staging can take any time
		return job.Deadline
	}
	return latestStart(job).Add(time.Second)
}
