package api

import "time"

// The reports, which the chargeback service gives, with the types of their request and result.
const (
	QueryQueue      Query = "queue"      // ReportRequest, QueueReport
	QueryEfficiency Query = "efficiency" // ReportRequest, EfficiencyReport
)

// The groupings of a report, beside [ByTeam].
const (
	ByKind  Grouping = "kind"
	ByTier  Grouping = "tier"
	ByModel Grouping = "model"
)

// ReportRequest names its period as a [UsageRequest] does. The default is this month so far, by team.
type ReportRequest struct {
	Month Month      `json:"month,omitempty"`
	From  string     `json:"from,omitempty"`
	To    string     `json:"to,omitempty"`
	By    []Grouping `json:"by,omitempty"`
	// Team keeps only that team's jobs. Job keeps only that job, and the period is then all time by default.
	Team string `json:"team,omitempty"`
	Job  JobID  `json:"job,omitempty"`
}

// Class is a sort of job. A field that is left out stands for any.
type Class struct {
	Team string `json:"team,omitempty"`
	Kind Kind   `json:"kind,omitempty"`
	Tier Tier   `json:"tier,omitempty"`
	// Model is that of the GPUs that it ran on or, before that, the only one that it could use.
	Model string `json:"model,omitempty"`
}

// QueueReport says how long the jobs that were submitted in a period have waited, and for what.
type QueueReport struct {
	From       time.Time    `json:"from"`
	To         time.Time    `json:"to"`
	Rows       []QueueRow   `json:"rows"`
	Total      QueueRow     `json:"total"`
	Objectives []Attainment `json:"objectives,omitempty"`
	// Rejections are the commonest, most frequent first.
	Rejections []Rejection `json:"rejections,omitempty"`
}

// QueueRow is the waits of one class.
type QueueRow struct {
	Class
	// Jobs were admitted. Waiting of them have not started yet, and Abandoned ended without ever starting.
	Jobs      int `json:"jobs"`
	Waiting   int `json:"waiting"`
	Abandoned int `json:"abandoned"`
	Rejected  int `json:"rejected"`
	// These leave out what a job asked to wait for: a release, other jobs, an earliest start or its array's throttle.
	Mean    Duration `json:"mean"`
	P50     Duration `json:"p50"`
	P90     Duration `json:"p90"`
	P99     Duration `json:"p99"`
	Longest Duration `json:"longest"`
	// Seconds is all their waiting, and Reasons divides it, longest first.
	Seconds float64       `json:"seconds"`
	Reasons []ReasonShare `json:"reasons,omitempty"`
	Verdicts
}

// ReasonShare is the time that some jobs waited for one reason.
type ReasonShare struct {
	Reason  WaitReason `json:"reason"`
	Seconds float64    `json:"seconds"`
}

// Verdicts count the jobs that met their objective and those that missed it. One that could still do either, or was
// given up in time, is in neither.
type Verdicts struct {
	Met    int `json:"met"`
	Missed int `json:"missed"`
}

// Objective is how long the jobs of a class should wait at most.
type Objective struct {
	Class
	Wait Duration `json:"wait"`
	// Percent of them should meet it. It defaults to 95.
	Percent float64 `json:"percent,omitempty"`
}

// Attainment is how an objective fared.
type Attainment struct {
	Objective
	Verdicts
	Attained bool `json:"attained"`
}

// Rejection counts the jobs that were refused over one field, and gives the latest reason.
type Rejection struct {
	Jobs   int    `json:"jobs"`
	Reason string `json:"reason"`
}

// EfficiencyReport says what came of the GPU time of the attempts that ended in a period, or still run at its end.
type EfficiencyReport struct {
	From  time.Time       `json:"from"`
	To    time.Time       `json:"to"`
	Rows  []EfficiencyRow `json:"rows"`
	Total EfficiencyRow   `json:"total"`
	// Findings are the costliest, in that order. MoreFindings counts the rest.
	Findings     []Finding `json:"findings"`
	MoreFindings int       `json:"more_findings,omitempty"`
}

// EfficiencyRow is in GPU-hours.
type EfficiencyRow struct {
	Class
	Attempts int `json:"attempts"`
	// Waiting was wanted and not had. It is no part of Allocated.
	Waiting   float64 `json:"waiting"`
	Allocated float64 `json:"allocated"`
	// Measured is the part of Allocated for which the GPUs said how busy they were, and Productive the busy part of that.
	Measured   float64 `json:"measured"`
	Productive float64 `json:"productive"`
	// Startup passed before a GPU was first used.
	Startup float64 `json:"startup"`
	// Preempted and Failed are work that no checkpoint kept, however busy the GPUs were.
	Preempted float64 `json:"preempted"`
	Failed    float64 `json:"failed"`
	// Undiagnosed is the part of Allocated of which too little was measured to look for causes.
	Undiagnosed float64 `json:"undiagnosed"`
	// Causes add up all findings, costliest first.
	Causes []Waste `json:"causes,omitempty"`
}

// WasteCause is a likely reason for which GPUs did less than they could.
type WasteCause string

// The causes.
const (
	WasteUnusedGPUs  WasteCause = "unused_gpus"
	WasteInput       WasteCause = "input"
	WasteCPU         WasteCause = "cpu"
	WasteNetwork     WasteCause = "network"
	WasteCheckpoints WasteCause = "checkpoints"
	WastePlateau     WasteCause = "plateau" // its metric has stopped improving
	WasteUnknown     WasteCause = "unknown" // its GPUs stalled, and no counter says why
)

// Waste is the GPU time that went to one cause.
type Waste struct {
	Cause    WasteCause `json:"cause"`
	GPUHours float64    `json:"gpu_hours"`
}

// Finding is one job's waste of one cause.
type Finding struct {
	Job  JobID  `json:"job"`
	Name string `json:"name"`
	Team string `json:"team"`
	User string `json:"user"`
	Waste
	Evidence string `json:"evidence"`
}
