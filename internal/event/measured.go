package event

import "time"

// AttemptMeasured sums up what an attempt's GPUs on a node did in a span of time. An agent writes one every quarter
// of an hour and one before the exit. Their spans do not overlap.
type AttemptMeasured struct {
	Header
	OnNode
	AttemptID
	// From and To are by the node's clock.
	From time.Time     `json:"from"`
	To   time.Time     `json:"to"`
	GPUs []GPUMeasured `json:"gpus"`
}

// GPUMeasured has the figures of a whole GPU, even one that is shared. Those that it does not report are left out.
type GPUMeasured struct {
	UUID string `json:"uuid"`
	// SampledMS is how much of the span the figures cover.
	SampledMS int64 `json:"sampled_ms"`
	// BusyMS is the part of that in which a kernel ran, and MemoryBusyMS in which memory was read or written.
	BusyMS       *int64 `json:"busy_ms,omitempty"`
	MemoryBusyMS *int64 `json:"memory_busy_ms,omitempty"`
	Joules       *int64 `json:"joules,omitempty"`
}
