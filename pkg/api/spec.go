// Package api holds the JSON messages that programs exchange with an allot cluster, and the subjects that carry them.
// Later releases add fields, so write these structs with field names.
package api

import "time"

// MaxJobBytes is the size limit of a submitted job.
const MaxJobBytes = 256 << 10

// JobID numbers the jobs of a cluster, from 1.
type JobID int64

// JobSpec is a job as a user submits it. Only Command is required.
type JobSpec struct {
	// Command is the program and its arguments. No shell is involved.
	Command []string `json:"command"`
	// Name is shown in lists. It defaults to the program's name.
	Name string `json:"name,omitempty"`
	// Team is the team that the job counts against. It is needed where the user has a choice.
	Team string `json:"team,omitempty"`
	// GPUs defaults to 1 and must be a whole number. A job larger than a node runs once on each of several.
	GPUs *float64 `json:"gpus,omitempty"`
	// Key makes submitting safe to repeat: for 7 days, a user's second job with the same key is the first.
	Key string `json:"key,omitempty"`
	// Dir is the working directory on the node. It defaults to a folder of the job's own.
	Dir string `json:"dir,omitempty"`
	// Kind defaults to training.
	Kind Kind `json:"kind,omitempty"`
	// Tier is 1 (production), 2 (critical), 3 (standard, the default) or 4 (opportunistic).
	Tier *Tier `json:"tier,omitempty"`
	// Priority orders a team's own jobs, from 1 to 10 (first). It defaults to 5.
	Priority *int `json:"priority,omitempty"`
	// GPUModels are those that it can use, named as "allot nodes" shows them. The default is any.
	GPUModels []string `json:"gpu_models,omitempty"`
	// Preemptible defaults to true. A job that is not runs only inside its team's guarantee.
	Preemptible *bool `json:"preemptible,omitempty"`
	// EarliestStart holds the job until then.
	EarliestStart time.Time `json:"earliest_start,omitzero"`
	// Deadline needs a TimeLimit. GPUs are reserved so that the job ends in time; once it cannot, it fails.
	Deadline time.Time `json:"deadline,omitzero"`
	// TimeLimit is how long it may run in all. Work that is lost to a preemption does not count.
	TimeLimit Duration `json:"time_limit,omitempty"`
	// Checkpoint says that the job saves its work when told to stop, and resumes from there.
	Checkpoint bool `json:"checkpoint,omitempty"`
	// Grace is the time between the signal to stop and the kill.
	Grace *Duration `json:"grace,omitempty"`
	// Signal tells the job to stop. It defaults to SIGTERM.
	Signal string `json:"signal,omitempty"`
}

// Kind is the sort of work that a job does.
type Kind string

// The kinds of job.
const (
	Training       Kind = "training"
	BatchInference Kind = "batch-inference"
	Quantization   Kind = "quantization"
	Interactive    Kind = "interactive"
	// Inference is the kind of a service's replicas, which nobody submits.
	Inference Kind = "inference"
)

// Tier ranks work by what it costs the business to delay it.
type Tier int

// The tiers, from the most to the least urgent.
const (
	Production Tier = iota + 1
	Critical
	Standard
	Opportunistic
)

// Cancel asks that a job be ended.
type Cancel struct {
	Job JobID `json:"job"`
}
