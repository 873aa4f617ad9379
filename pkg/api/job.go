package api

import "time"

// JobState is where a job is in its life.
type JobState string

// The states of a job. A stopping job has been given notice, and still holds its GPUs.
const (
	Pending   JobState = "pending"
	Running   JobState = "running"
	Stopping  JobState = "stopping"
	Succeeded JobState = "succeeded"
	Failed    JobState = "failed"
	Cancelled JobState = "cancelled"
)

// Finished reports whether the state is final.
func (s JobState) Finished() bool { return s == Succeeded || s == Failed || s == Cancelled }

// Job is what the cluster knows of a job.
type Job struct {
	ID       JobID    `json:"id"`
	Name     string   `json:"name"`
	Team     string   `json:"team"`
	User     string   `json:"user"`
	State    JobState `json:"state"`
	GPUs     float64  `json:"gpus"`
	Kind     Kind     `json:"kind"`
	Tier     Tier     `json:"tier"`
	Priority int      `json:"priority"`
	// Command is given for a single job, to its owner and administrators.
	Command   []string  `json:"command,omitempty"`
	TimeLimit Duration  `json:"time_limit,omitempty"`
	Submitted time.Time `json:"submitted"`
	// Attempt counts the job's runs. Started and Nodes are those of the latest.
	Attempt  int       `json:"attempt"`
	Started  time.Time `json:"started,omitzero"`
	Nodes    []string  `json:"nodes,omitempty"`
	Finished time.Time `json:"finished,omitzero"`
	// ExitCode is the command's exit status, or 128 plus the signal that ended it.
	ExitCode *int `json:"exit_code,omitempty"`
	// Reason says in a few words why the job waits, is stopping, or ended as it did.
	Reason string `json:"reason,omitempty"`
}

// WaitReason is the kind of thing that keeps a job from starting.
type WaitReason string

// The reasons for which a job waits.
const (
	WaitNoNode        WaitReason = "no_node"       // no present nodes could hold it, even if empty
	WaitLimit         WaitReason = "limit"         // its team is at its limit
	WaitCapacity      WaitReason = "capacity"      // too few GPUs are free
	WaitFragmentation WaitReason = "fragmentation" // enough GPUs are free, but not together
	WaitBackoff       WaitReason = "backoff"       // its last attempt hit a fault, and it is about to be retried
)

// Explanation says why a job is in its state.
type Explanation struct {
	Job   JobID    `json:"job"`
	State JobState `json:"state"`
	// Reason is empty unless something keeps the job waiting.
	Reason   WaitReason `json:"reason,omitempty"`
	Summary  string     `json:"summary"`
	Evidence []string   `json:"evidence,omitempty"`
}
