package policy

import (
	"time"

	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

// arrays lines up the tasks of each array, as the waiting jobs go by in the order of their ids.
type arrays struct {
	placed map[api.JobID]int // the tasks that have GPUs, by array
	// previous is the first of the latest run of tasks that share a length.
	previous *state.Job
	length   time.Duration
	ahead    map[likeTasks]int
}

// likeTasks are those that no change has set apart, so a later one never starts before an earlier.
type likeTasks struct {
	array          api.JobID
	tier           api.Tier
	priority, gpus int
	timeLimit      api.Duration
}

func (st *Standing) newArrays() *arrays {
	a := &arrays{placed: map[api.JobID]int{}, ahead: map[likeTasks]int{}}
	for i := range st.holders {
		a.place(st.holders[i].Job)
	}
	return a
}

func (a *arrays) place(job *state.Job) {
	if job.Task.Throttle > 0 {
		a.placed[job.Task.Array]++
	}
}

// throttled reports whether a job's array has as many tasks on GPUs as it may.
func (a *arrays) throttled(job *state.Job) bool {
	return job.Task.Throttle > 0 && a.placed[job.Task.Array] >= job.Task.Throttle
}

// lengthOf gives a task that has never run the same [length] as the one before it, or their guesses would shuffle them.
func (a *arrays) lengthOf(job *state.Job, now time.Time) time.Duration {
	if job.Task.Array == 0 || job.Attempts > 0 {
		return length(job, now)
	}
	if p := a.previous; p == nil || p.Task.Array != job.Task.Array || p.TimeLimit != job.TimeLimit {
		a.previous, a.length = job, length(job, now)
	}
	return a.length
}

// holdsBack reports whether the like tasks before a job would already fill its array's throttle.
func (a *arrays) holdsBack(c *candidate) bool {
	if c.Task.Throttle == 0 || c.tried || c.Reservation != nil {
		return false
	}
	like := likeTasks{c.Task.Array, c.Tier, c.Priority, c.GPUs, c.TimeLimit}
	a.ahead[like]++
	return a.placed[c.Task.Array]+a.ahead[like] > c.Task.Throttle
}
