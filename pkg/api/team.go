package api

import "time"

// Grant adds to a team's guarantee for a time. An administrator publishes it to [GrantSubject].
type Grant struct {
	Team string `json:"team"`
	GPUs int    `json:"gpus"`
	// Model restricts it to one GPU model.
	Model string `json:"model,omitempty"`
	// From defaults to now.
	From  time.Time `json:"from,omitzero"`
	Until time.Time `json:"until"`
	// Reserved GPUs come before all guarantees, which shrink to make room.
	Reserved bool   `json:"reserved,omitempty"`
	Note     string `json:"note,omitempty"`
}

// GrantID numbers the grants of a cluster, from 1.
type GrantID int64

// Granted is a grant that is in force or to come.
type Granted struct {
	ID GrantID `json:"id"`
	Grant
}

// Revoke ends a grant early. An administrator publishes it to [RevokeSubject].
type Revoke struct {
	Grant GrantID `json:"grant"`
}

// Pause stops or resumes the starting and displacing of jobs. An administrator publishes it to [PauseSubject].
type Pause struct {
	Paused bool   `json:"paused"`
	Note   string `json:"note,omitempty"`
}

// Teams is how the cluster is shared at present.
type Teams struct {
	// GPUs is the capacity. Where Promised exceeds it, every guarantee shrinks in proportion.
	GPUs     float64   `json:"gpus"`
	Promised float64   `json:"promised"`
	Pause    Pause     `json:"pause"`
	Teams    []Team    `json:"teams"`
	Grants   []Granted `json:"grants"`
}

// Team is one team's standing. A parent's figures include its children's. All amounts are GPUs.
type Team struct {
	Name   string `json:"name"`
	Parent string `json:"parent,omitempty"`
	// Guaranteed is in force now. It is less than Promised when the cluster cannot honour every guarantee.
	Guaranteed float64  `json:"guaranteed"`
	Promised   float64  `json:"promised"`
	Limit      *float64 `json:"limit,omitempty"`
	Held       float64  `json:"held"`
	Borrowed   float64  `json:"borrowed"`
	Waiting    float64  `json:"waiting"`
	// Share is the fraction of the cluster that is its due, and Usage its fraction of the last 7 days' use.
	Share    float64 `json:"share"`
	Usage    float64 `json:"usage"`
	GPUHours float64 `json:"gpu_hours"`
	// Assurance, from 0 to 1, is how much of its guarantee the team has lately had when it wanted it.
	Assurance float64 `json:"assurance"`
}

// Runtime is a guess at how long a job runs in all: there is about one chance in ten that it is below Low,
// and one in ten that it is above High.
type Runtime struct {
	Low    Duration `json:"low"`
	Median Duration `json:"median"`
	High   Duration `json:"high"`
}

// Accuracy is how the guesses made at submission compared with the runtimes of the jobs that have since ended.
type Accuracy struct {
	Jobs int `json:"jobs"`
	// WithinTwo of them ran within a factor of two of Median, and WithinRange between Low and High.
	WithinTwo   int `json:"within_two"`
	WithinRange int `json:"within_range"`
}
