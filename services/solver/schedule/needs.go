package schedule

import (
	"maps"
	"slices"
	"strconv"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/services/solver/planner"
)

// resources is what a job takes of a node on which it has so many GPUs.
func resources(job *state.Job, gpus int) planner.Resources {
	milliCPUs, memory := job.Share(gpus)
	return planner.Resources{GPUs: gpus, MilliCPUs: milliCPUs, MemoryMiB: int(memory)}
}

// choosy reports whether a job cares for more in a node than the planner counts.
func choosy(job *state.Job) bool {
	return job.GPUs == 0 || job.Sliced() || job.GPUMemory > 0 || job.Scratch > 0 || job.Exclusive || len(job.NodeLabels) > 0
}

// nodeNeeds is all that tells apart the nodes of two choosy jobs.
type nodeNeeds struct {
	gpus               int
	slice              api.Slice
	gpuMemory, scratch api.Size
	exclusive          bool
	labels             string
}

func nodeNeedsOf(job *state.Job) nodeNeeds {
	needs := nodeNeeds{gpus: job.GPUs, slice: job.Slice, gpuMemory: job.GPUMemory, scratch: job.Scratch, exclusive: job.Exclusive}
	if len(job.NodeLabels) > 0 {
		for _, key := range slices.Sorted(maps.Keys(job.NodeLabels)) {
			needs.labels += strconv.Quote(key) + strconv.Quote(job.NodeLabels[key])
		}
	}
	return needs
}
