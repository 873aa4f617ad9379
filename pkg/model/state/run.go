package state

// Run is an earlier attempt of a job, which has left its checkpoint folder on its nodes.
type Run struct {
	Attempt int
	Nodes   []string // by rank
}

// noteRun comes just before the job's attempt ends. One that never started has written nothing.
func (j *Job) noteRun() {
	if !j.Attempt.Started.IsZero() {
		j.LastRun = Run{Attempt: j.Attempts, Nodes: j.Attempt.Nodes()}
	}
}

// Forerunner is the rank of the run whose folder a member of a later attempt carries on with.
func (r Run) Forerunner(rank int) int { return rank % len(r.Nodes) }
