package event

import "github.com/allotproject/allot/pkg/api"

// Allocation is all that a node should be running. An assignment that it adds starts an attempt.
type Allocation struct {
	Header
	// Step counts timesteps of five minutes since 1970.
	Step        int64            `json:"step"`
	Node        string           `json:"node"`
	Assignments []api.Assignment `json:"assignments"`
}

// JobWaiting records a change in the kind of reason for which a job waits.
type JobWaiting struct {
	Header
	Job    api.JobID      `json:"job"`
	Reason api.WaitReason `json:"reason"`
}
