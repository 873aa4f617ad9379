package policy

import (
	"math"
	"time"

	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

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
	case job.Reservation != nil && (len(job.Data) == 0 || pinned(job)): // staging can take any time
		return job.Deadline
	}
	return latestStart(job).Add(time.Second)
}

// expected is how long others should plan on a job keeping its GPUs: its time limit, or else a cautious guess.
func expected(job *state.Job, now time.Time) time.Duration {
	if job.TimeLimit > 0 {
		return promised(job, now)
	}
	return remainingAtWorst(job, now)
}

// length is the remaining time by which jobs are compared. Runtimes have a long tail, so the likeliest would flatter.
func length(job *state.Job, now time.Time) time.Duration {
	return time.Duration(math.Sqrt(float64(Remaining(job, now)) * float64(remainingAtWorst(job, now))))
}

// mayStay is for how long a job's GPUs must not be promised to another. One that gives way needs only the present,
// and a replica comes before any promise.
func (st *Standing) mayStay(job *state.Job) time.Duration {
	switch {
	case restartable(job), job.Tier == api.Opportunistic, job.Replica != nil:
		return 0
	case job.Preemptible && job.Tier != api.Production && job.Kind != api.Interactive && job.Deadline.IsZero():
		return min(promised(job, st.now), remainingAtWorst(job, st.now)+job.Grace.Std())
	}
	return promised(job, st.now)
}
