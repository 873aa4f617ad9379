// Package rules has what the solver and the other services must agree on: how long a job may stay, what grace it gets,
// which nodes suit it, what a service wants, and when a node must be empty.
package rules

import (
	"time"

	"github.com/allotproject/allot/pkg/model/event"
)

// Rights says why a job was displaced.
var Rights = map[event.Right]string{
	event.Reclaim:     "an owner took back the GPUs that it had borrowed",
	event.Outrank:     "more urgent work needed its GPUs",
	event.Shorter:     "a much shorter job went first",
	event.HasReserved: "its GPUs were reserved for another job",
	event.Parted:      "it left the GPU that it shared",
	event.Defragment:  "it moves, so that a larger job fits",
}

// StepLength is the grain of the future. The present is exact.
const StepLength = 5 * time.Minute

// Step numbers the timestep that holds t.
func Step(t time.Time) int64 { return t.Unix() / int64(StepLength/time.Second) }

// Backoff is the wait after a replica or some staging has failed, twice as long each time.
func Backoff(failures int) time.Duration {
	return min(time.Second<<min(max(0, failures-1), 20), 5*time.Minute)
}
