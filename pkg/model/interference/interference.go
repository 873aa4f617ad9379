// Package interference predicts how much two jobs slow each other on one GPU. It starts from their counters and a
// model of time-slicing with no fitted constants, and corrects that by what the cluster has observed.
//
// Speeds are thousandths of a job's speed alone. All of it is on integers, so every fold of the log learns the same.
package interference

import (
	"maps"
	"math/bits"

	"github.com/allotproject/allot/pkg/api"
)

// Full is the speed of a job that is not slowed.
const Full = 1000

const (
	// maxPairs bounds the model. Beyond it, the pairs are forgotten and only what they showed of each workload is kept.
	maxPairs = 1 << 15
	// memory is how many observations an average goes by.
	memory = 32
)

// Workload stands for the jobs whose counters are about the same.
type Workload uint32

func workloadOf(c api.Counters) Workload {
	const percent = 4 // in a step
	// Sizes within about a quarter of each other fall together.
	shift := max(0, bits.Len(uint(c.Memory))-3)
	size := shift<<2 + int(c.Memory)>>shift
	return Workload(c.Utilization/percent<<16 | c.MemoryUtilization/percent<<8 | size&0xff)
}

type pair uint64

func pairOf(a, b Workload) pair { return pair(a)<<32 | pair(b) }

// Model is what has been observed. The zero value has seen nothing.
type Model struct {
	// Pairs has the speed of one workload beside another.
	Pairs map[pair]int
	// The rest is by how much speeds have exceeded the first guess: in all, and then beyond that
	// for each workload as the one that is slowed, and as the one that slows.
	Bias              average
	Suffers, Inflicts map[Workload]average
}

type average struct{ Sum, Count int }

// value counts one observation of zero, so that the first few do not count in full.
func (a average) value() int { return a.Sum / (a.Count + 1) }

func (a average) with(value int) average {
	if a.Count == memory {
		return average{a.Sum - a.Sum/memory + value, memory}
	}
	return average{a.Sum + value, a.Count + 1}
}

// Speed predicts that of a job beside another, and says whether their like have been seen together.
func (m *Model) Speed(job, other api.Counters) (speed int, seen bool) {
	a, b := workloadOf(job), workloadOf(other)
	if speed, seen = m.Pairs[pairOf(a, b)]; !seen {
		speed = min(Full, guess(job, other)+m.Bias.value()+m.Suffers[a].value()+m.Inflicts[b].value())
	}
	return speed, seen
}

// guess has a job's kernels take twice as long whenever the other's want to run too, and has the two divide the
// memory's time if they need more than all of it.
func guess(job, other api.Counters) int {
	const all = 100
	sliced := Full * all * all / (all*all + job.Utilization*other.Utilization)
	return min(sliced, Full*all/max(all, job.MemoryUtilization+other.MemoryUtilization))
}

// Learn takes in an observed speed. Bad news of a pair counts at once, and good news by halves.
func (m *Model) Learn(job, other api.Counters, speed int) {
	if m.Pairs == nil {
		m.Pairs, m.Suffers, m.Inflicts = map[pair]int{}, map[Workload]average{}, map[Workload]average{}
	}
	a, b := workloadOf(job), workloadOf(other)
	if before, seen := m.Pairs[pairOf(a, b)]; seen {
		m.Pairs[pairOf(a, b)] = min(speed, (before+speed)/2)
		return
	}
	if len(m.Pairs) == maxPairs {
		clear(m.Pairs)
	}
	m.Pairs[pairOf(a, b)] = speed
	surprise := speed - guess(job, other)
	m.Bias = m.Bias.with(surprise)
	surprise -= m.Bias.value()
	m.Suffers[a] = m.Suffers[a].with(surprise - m.Inflicts[b].value())
	m.Inflicts[b] = m.Inflicts[b].with(surprise - m.Suffers[a].value())
}

// Clone is a copy that can learn without touching the original.
func (m *Model) Clone() Model {
	return Model{maps.Clone(m.Pairs), m.Bias, maps.Clone(m.Suffers), maps.Clone(m.Inflicts)}
}
