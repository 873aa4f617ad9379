package event

import "github.com/allotproject/allot/pkg/api"

// JobPredicted guesses a job's runtime, at submission and again whenever the job outlives the guess.
type JobPredicted struct {
	Header
	Job     api.JobID   `json:"job"`
	Runtime api.Runtime `json:"runtime"`
	// Accuracy is the forecaster's record so far.
	Accuracy api.Accuracy `json:"accuracy"`
}
