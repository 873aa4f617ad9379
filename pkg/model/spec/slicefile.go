package spec

import (
	"math"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/mig"
	"github.com/allotproject/allot/pkg/model/rules"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/pkg/text/document"
)

// leastFraction keeps a GPU to 20 jobs, each of which spends some hundred MiB of its memory on a CUDA context.
const leastFraction = 0.05

func (j JobFile) fractional() bool { return j.GPUs != nil && *j.GPUs >= leastFraction && *j.GPUs < 1 }

func (j JobFile) validateSlice() error {
	sliced, counters := j.fractional() || j.GPUSlice > 0 || j.MIG != "", j.Counters
	switch {
	case j.MIG != "" && mig.Milli(j.MIG) == 0:
		return document.Invalid("mig", `got %.40q; want a profile like 1g.10gb, as "allot nodes" shows them`, j.MIG)
	case j.MIG != "" && (j.GPUs != nil || j.GPUSlice > 0), j.GPUSlice > 0 && j.GPUs != nil:
		return document.Invalid("gpus", "give only one of gpus, gpu_slice and mig")
	case sliced && j.Exclusive:
		return document.Invalid("exclusive", "a job with a part of a GPU cannot have a node to itself")
	case j.MIG != "" && !j.Deadline.IsZero():
		return document.Invalid("deadline", "MIG instances cannot be reserved ahead; leave it out, or ask for a fraction")
	case counters == api.Counters{}:
	case min(counters.Utilization, counters.MemoryUtilization) < 0 || max(counters.Utilization, counters.MemoryUtilization) > 100:
		return document.Invalid("counters", "want utilization and memory_utilization from 0 to 100")
	case counters.Memory == 0:
		return document.Invalid("counters.memory", "missing; give the most GPU memory that the job takes, like 6G")
	}
	return nil
}

// sliceAsked is zero for a job that wants whole GPUs. A slice by memory counts as its part of the largest GPU that
// could hold it, until it has one.
func sliceAsked(s *state.State, spec api.JobSpec) api.Slice {
	switch {
	case spec.MIG != "":
		return api.Slice{Milli: mig.Milli(spec.MIG), MIG: spec.MIG}
	case JobFile{spec}.fractional():
		return api.Slice{Milli: int(math.Floor(*spec.GPUs*float64(event.Whole) + 1e-6))}
	case spec.GPUSlice == 0:
		return api.Slice{}
	}
	largest := int(spec.GPUSlice)
	for _, node := range s.Nodes {
		for _, device := range node.Devices {
			if node.Present() && device.MIG == nil && rules.Allows(spec.GPUModels, device.Model) {
				largest = max(largest, device.MemoryMiB)
			}
		}
	}
	return SliceOf(api.Slice{Memory: spec.GPUSlice}, largest)
}

// SliceOf is what a fraction, or a slice by memory, comes to on a GPU with so much memory.
func SliceOf(asked api.Slice, memoryMiB int) api.Slice {
	whole := int(event.Whole)
	if asked.Memory == 0 {
		return api.Slice{Milli: asked.Milli, Memory: api.Size(asked.Milli * memoryMiB / whole)}
	}
	return api.Slice{Milli: max(int(leastFraction*1000), int(asked.Memory)*whole/max(1, memoryMiB)), Memory: asked.Memory}
}
