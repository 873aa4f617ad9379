package event

import "time"

// Whoever reads measurements needs TellingSamples of a node's GPUs at work to say how a run used them, and takes a GPU
// that was busy for less than UnusedBelow of the time as unused.
const (
	TellingSamples = 20
	UnusedBelow    = 0.05
)

// AttemptMeasured sums up what an attempt did on a node in a span of time. An agent writes one every 180 samples, which
// is a quarter of an hour by default, and one before the exit. Their spans do not overlap.
type AttemptMeasured struct {
	Header
	OnNode
	AttemptID
	// From and To are by the node's clock.
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
	// Samples counts them all, also those that are in no phase.
	Samples int `json:"samples,omitempty"`
	// GPUs are in the order of the assignment.
	GPUs []GPUMeasured `json:"gpus"`
	Phases
	// MilliCPUs is how many CPUs it could use: its limit, or else the machine's.
	MilliCPUs int `json:"milli_cpus,omitempty"`
	// LinkBytesPerSecond is the speed of the link that [Phase.NetworkBytes] is of, where that is known.
	LinkBytesPerSecond int64 `json:"link_bytes_per_second,omitempty"`
	// PeakMemoryMiB is the most of the machine's memory that its processes held, without the page cache.
	PeakMemoryMiB int    `json:"peak_memory_mib,omitempty"`
	Metric        Metric `json:"metric,omitzero"`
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
	// PeakMemoryMiB is the attempt's own.
	PeakMemoryMiB int `json:"peak_memory_mib,omitempty"`
}

// Phases divide a span by what the attempt's busiest GPU did in each sample, so that the machine's counters show what
// went on while the GPUs waited. A sample without a GPU's utilization is in none.
type Phases struct {
	// Starting lasts until a GPU first reaches 5%.
	Starting Phase `json:"starting,omitzero"`
	// Working is at 70% or more.
	Working Phase `json:"working,omitzero"`
	// Saving is below that, while the job wrote at least 10 MB/s or reported a checkpoint.
	Saving Phase `json:"saving,omitzero"`
	// Stalled is the rest.
	Stalled Phase `json:"stalled,omitzero"`
}

// Phase adds up counters over some samples. One that the machine does not offer is left out, and one that only some of
// the samples have is scaled up to them all.
type Phase struct {
	Samples int   `json:"samples"`
	MS      int64 `json:"ms"`
	// BusyMS is the part of MS in which a kernel ran on the busiest GPU.
	BusyMS int64 `json:"busy_ms,omitempty"`

	// CPUMS is the CPU time of all its processes, and ThreadMS that of the busiest thread in each sample.
	CPUMS    *int64 `json:"cpu_ms,omitempty"`
	ThreadMS *int64 `json:"thread_ms,omitempty"`
	// CPUStallMS and IOStallMS are the parts of MS in which any of its threads waited for a CPU, and for storage.
	CPUStallMS *int64 `json:"cpu_stall_ms,omitempty"`
	IOStallMS  *int64 `json:"io_stall_ms,omitempty"`
	// ReadBytes and WrittenBytes are its own. The first includes what came from the page cache or a pipe.
	ReadBytes    *int64 `json:"read_bytes,omitempty"`
	WrittenBytes *int64 `json:"written_bytes,omitempty"`

	// Reads and ReadMS count the whole machine's reads from disks and NFS, and add up how long each took.
	Reads  *int64 `json:"reads,omitempty"`
	ReadMS *int64 `json:"read_ms,omitempty"`
	// NetworkBytes passed over the machine's busiest link, Ethernet or InfiniBand, in its busier direction.
	NetworkBytes *int64 `json:"network_bytes,omitempty"`
}

// Metric is what a job said of its own quality in a span, such as its loss. It is zero if the job wrote nothing new.
type Metric struct {
	Name string `json:"name"`
	// Rising says that higher is better.
	Rising bool    `json:"rising,omitempty"`
	Best   float64 `json:"best"`
	// Reports counts the values that were seen.
	Reports int `json:"reports"`
}
