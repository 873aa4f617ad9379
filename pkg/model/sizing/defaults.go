package sizing

import (
	"fmt"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
)

// fillIn sets what a job left out, and says what it set. A limit can stop a job, so each has room to spare, and is
// no longer set once a run may have been stopped by it.
func (e evidence) fillIn(spec api.JobSpec, job *event.Terms) (notes []string) {
	if runs := e.timed(job); runs != nil && spec.TimeLimit == 0 && job.Kind != api.Interactive {
		if limit := roomy(most(runs, ran)); job.TimeLimit == 0 || limit < job.TimeLimit {
			job.TimeLimit = limit
			notes = append(notes, fmt.Sprintf("its time limit is set to %s, since your last %d runs took at most %s", limit, len(runs), round(most(runs, ran))))
		}
	}
	if runs := e.streak(succeeded).withMemory(job); runs != nil && job.Memory == 0 {
		job.Memory = ample(most(runs, memory))
		notes = append(notes, fmt.Sprintf("its memory is set to %s, since your last %d runs took at most %s", job.Memory, len(runs), roundUp(most(runs, memory))))
	}
	// A program that takes all that a GPU has says nothing of its need.
	fits := func(r run) bool { return succeeded(r) && r.GPUMemory > 0 && 5*r.GPUMemory < 4*r.GPUCapacity }
	if runs := e.on(job.GPUs).streak(fits); runs != nil && job.GPUMemory == 0 && !job.Sliced() {
		job.GPUMemory = roundUp(most(runs, gpuMemory))
		notes = append(notes, fmt.Sprintf("it gets GPUs with at least %s of memory, which your last %d runs took", job.GPUMemory, len(runs)))
	}
	return notes
}

// roomy is twice a runtime, rounded up to a quarter of an hour.
func roomy(longest api.Duration) api.Duration {
	const step = api.Duration(15 * time.Minute)
	return (2*longest/step + 1) * step
}

// ample is half as much again as a peak.
func ample(peak api.Size) api.Size { return roundUp(peak + peak/2) }

func roundUp(size api.Size) api.Size { return (size + 1023) / 1024 * 1024 }
