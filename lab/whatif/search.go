package whatif

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/allotproject/allot/pkg/model/cluster"
)

// leastServed is the share of their GPU-hours that services must keep, lest a cluster meet its target at their cost.
const leastServed = 0.99

// Target is a wait that so many percent of the jobs must not exceed.
type Target struct {
	Wait       time.Duration
	Percentile float64
}

// Sizing is the search for the smallest cluster that meets a target.
type Sizing struct {
	// For names the column that it starts from, and Column that of the answer, which is empty if no size meets it.
	For        string  `json:"for"`
	Column     string  `json:"column,omitempty"`
	TargetS    float64 `json:"target_s"`
	Percentile float64 `json:"percentile"`
	// Shape is that of the nodes whose number varies. Nodes is how many of them it needs, and Had how many the cluster has.
	Shape Shape `json:"shape"`
	Met   bool  `json:"met"`
	Nodes int   `json:"nodes"`
	Had   int   `json:"had"`
	// Tried are all the sizes that were replayed, from the smallest.
	Tried []Trial `json:"tried"`
	// Capped are, if no size meets the target, the teams whose jobs waited for a limit or for room in the guarantee.
	Capped []string `json:"capped,omitempty"`
	Split  *Split   `json:"split,omitempty"`
}

// Trial is one size.
type Trial struct {
	Nodes int     `json:"nodes"`
	WaitS float64 `json:"wait_s"`
	// Unserved says that it left out a job, or some of a service's GPU-hours, that an ample cluster does not.
	Unserved bool `json:"unserved,omitempty"`
	Met      bool `json:"met"`
}

// search varies the number of a world's nodes that are like a pattern.
type search struct {
	Target
	world    World
	pattern  Node
	replay   func(World) (Outcome, error)
	outcomes map[int]Outcome // by that number
	ample    int
}

func (s *search) sized(nodes int) World {
	w := s.world
	w.Nodes = w.Nodes.resized(s.pattern, nodes)
	return w
}

func (s *search) try(nodes int) (err error) {
	if _, known := s.outcomes[nodes]; !known {
		s.outcomes[nodes], err = s.replay(s.sized(nodes))
	}
	return err
}

func (s *search) trial(nodes int) Trial {
	o, ample := s.outcomes[nodes], s.outcomes[s.ample]
	_, served := o.gpuHours(s.world.Period)
	_, wanted := ample.gpuHours(s.world.Period)
	t := Trial{Nodes: nodes, WaitS: percentile(sortedSeconds(o.Waits), s.Percentile)}
	t.Unserved = o.LeftOut.Jobs() > ample.LeftOut.Jobs() || served < leastServed*wanted
	t.Met = !t.Unserved && t.WaitS <= s.Wait.Seconds()
	return t
}

// run starts from the outcome of the world as it is.
func (s *search) run(asIs Outcome) (_ Sizing, err error) {
	shape := s.pattern.shape()
	result := Sizing{TargetS: s.Wait.Seconds(), Percentile: s.Percentile, Shape: shape}
	start := s.world.Nodes.count(shape)
	s.outcomes, s.ample = map[int]Outcome{start: asIs}, max(start, s.ampleSize())
	if err := s.try(s.ample); err != nil {
		return result, err
	}
	if result.Met = s.trial(start).Met || s.trial(s.ample).Met; result.Met {
		result.Nodes, err = s.narrow(start)
	} else {
		capped := s.outcomes[s.ample].Capped
		result.Capped = slices.SortedFunc(maps.Keys(capped), func(a, b string) int { return cmp.Or(capped[b]-capped[a], cmp.Compare(a, b)) })
	}
	for _, nodes := range slices.Sorted(maps.Keys(s.outcomes)) {
		result.Tried = append(result.Tried, s.trial(nodes))
	}
	return result, err
}

// narrow ends with a size that was seen to meet the target, next to one that was seen to miss it. It moves away from
// the present size in growing steps before it bisects, because an overloaded cluster is the slowest to replay.
func (s *search) narrow(had int) (int, error) {
	misses, meets, down := had, s.ample, s.trial(had).Met
	if down {
		if misses, meets = -1, had; s.sized(0).Nodes.GPUs() == 0 {
			misses = 0
		}
	}
	for step := max(1, had/16); meets-misses > 1; step *= 2 {
		next := min(misses+step, (misses+meets)/2)
		if down {
			next = max(meets-step, (misses+meets)/2)
		}
		if err := s.try(next); err != nil {
			return 0, err
		}
		if s.trial(next).Met {
			meets = next
		} else {
			misses = next
		}
	}
	return meets, nil
}

// ampleSize is twice the nodes that the demand would fill at its peak if nothing waited, which allows for any packing.
func (s *search) ampleSize() int {
	n, gpus := s.pattern, float64(len(s.pattern.Devices))
	var use []change
	for i := range s.world.Jobs {
		job := &s.world.Jobs[i]
		nodes := math.Ceil(job.GPUs) / gpus
		if n.CPUs > 0 {
			nodes = max(nodes, job.Spec.CPUs/float64(n.CPUs))
		}
		if n.Memory > 0 {
			nodes = max(nodes, float64(job.Spec.Memory)/float64(n.Memory))
		}
		use = append(use, change{job.Ready, nodes}, change{job.Ready.Add(max(time.Second, job.Program.Work)), -nodes})
	}
	peak := 0.0
	for _, level := range levels(use) {
		peak = max(peak, level.amount)
	}
	for _, v := range s.world.Services {
		replicas, _ := v.peak(s.world.Period)
		peak += float64(replicas) * max(*v.Spec.GPUs/gpus, 1/float64(cmp.Or(v.Spec.MaxPerNode, math.MaxInt)))
	}
	return min(max(1, int(math.Ceil(2*peak))), (cluster.MaxGPUs-s.sized(0).Nodes.GPUs())/len(n.Devices))
}
