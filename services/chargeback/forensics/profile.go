package forensics

import (
	"cmp"
	"slices"

	"github.com/allotproject/allot/pkg/model/event"
)

// profile adds up what was measured of an attempt on one node.
type profile struct {
	Starting, Working, Saving, Stalled phase     `json:",omitzero"`
	GPUs                               []counter // their busy time, in the order of the assignment
	MilliCPUs                          int
}

// phase is the sum of an [event.Phase] over an attempt.
type phase struct {
	Samples                                int
	MS, BusyMS                             int64
	CPU, Thread, CPUStall, IOStall         counter `json:",omitzero"`
	ReadBytes, WrittenBytes, Reads, ReadMS counter `json:",omitzero"`
	// Network is in bytes, and Link the time that they take at the link's speed, which may differ from span to span.
	Network, Link counter `json:",omitzero"`
}

// counter is a sum, and the time for which it is known.
type counter struct{ Sum, MS int64 }

func (c *counter) add(figure *int64, ms int64) {
	if figure != nil && ms > 0 {
		c.Sum, c.MS = c.Sum+max(0, *figure), c.MS+ms
	}
}

func (c counter) known() bool { return c.MS > 0 }

// rate is per millisecond, so a share for a counter of time. It is zero if unknown.
func (c counter) rate() float64 { return float64(c.Sum) / float64(max(1, c.MS)) }

func (p *profile) add(e *event.AttemptMeasured, gpus int) {
	p.Starting.add(e.Starting, e.LinkBytesPerSecond)
	p.Working.add(e.Working, e.LinkBytesPerSecond)
	p.Saving.add(e.Saving, e.LinkBytesPerSecond)
	p.Stalled.add(e.Stalled, e.LinkBytesPerSecond)
	p.MilliCPUs = cmp.Or(e.MilliCPUs, p.MilliCPUs)
	if p.GPUs == nil {
		p.GPUs = make([]counter, gpus)
	}
	for i, gpu := range e.GPUs[:min(len(e.GPUs), len(p.GPUs))] {
		p.GPUs[i].add(gpu.BusyMS, gpu.SampledMS)
	}
}

func (p *phase) add(more event.Phase, linkSpeed int64) {
	ms := max(0, more.MS)
	p.Samples, p.MS, p.BusyMS = p.Samples+max(0, more.Samples), p.MS+ms, p.BusyMS+min(max(0, more.BusyMS), ms)
	p.CPU.add(more.CPUMS, ms)
	p.Thread.add(more.ThreadMS, ms)
	p.CPUStall.add(more.CPUStallMS, ms)
	p.IOStall.add(more.IOStallMS, ms)
	p.ReadBytes.add(more.ReadBytes, ms)
	p.WrittenBytes.add(more.WrittenBytes, ms)
	p.Reads.add(more.Reads, ms)
	p.ReadMS.add(more.ReadMS, ms)
	if more.NetworkBytes != nil && linkSpeed > 0 {
		p.Network.add(more.NetworkBytes, ms)
		p.Link.add(new(int64(1000*float64(*more.NetworkBytes)/float64(linkSpeed))), ms)
	}
}

// idle is the time in which not even the busiest GPU ran a kernel.
func (p *phase) idle() int64 { return p.MS - p.BusyMS }

// underWay is the time since a GPU was first used, and its samples.
func (p *profile) underWay() (ms int64, samples int) {
	return p.Working.MS + p.Saving.MS + p.Stalled.MS, p.Working.Samples + p.Saving.Samples + p.Stalled.Samples
}

// working is each GPU's busy time since start-up, so that a long one does not make a GPU look unused.
func (p *profile) working() []counter {
	gpus := slices.Clone(p.GPUs)
	for i := range gpus {
		gpus[i].MS = max(0, gpus[i].MS-p.startup())
		gpus[i].Sum = min(gpus[i].Sum, gpus[i].MS)
	}
	return gpus
}

// startup is zero for an attempt that never used a GPU, which is another kind of waste.
func (p *profile) startup() int64 {
	if _, samples := p.underWay(); samples == 0 {
		return 0
	}
	return p.Starting.MS
}
