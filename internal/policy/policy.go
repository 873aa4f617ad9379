// Package policy holds the cluster's rules: who is owed what, who goes first, and who may displace whom.
// It states them as problems for the planner, and turns the answers into the solver's events.
//
// Start reading at [Scheduler.Next]. Every rule is a function of the state and the time, so that anyone who folds the log
// can repeat a decision and say why it fell as it did.
package policy

import "time"

// StepLength is the grain of the future. The present is exact.
const StepLength = 5 * time.Minute

// Step numbers the timestep that holds t.
func Step(t time.Time) int64 { return t.Unix() / int64(StepLength/time.Second) }

// backoff is the wait after a replica or some staging has failed, twice as long each time.
func backoff(failures int) time.Duration {
	return min(time.Second<<min(max(0, failures-1), 20), 5*time.Minute)
}
