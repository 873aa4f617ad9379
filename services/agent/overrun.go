package agent

import (
	"cmp"
	"fmt"
	"os"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/services/agent/gpu"
)

const (
	// overrunsAllowed is how many samples in a row may find a job over its slice's memory.
	overrunsAllowed = 2
	// overrunFile says why an attempt was stopped, also to the next agent.
	overrunFile = "overrun"
)

// police stops the jobs that stay over their slices' memory, since their neighbours would run out instead.
// Only what is traced to a job's own processes counts against it.
func (d *devices) police(sample gpu.Sample) {
	for _, h := range d.holds {
		if h.Slice.Milli == 0 || h.Slice.MIG != "" {
			continue
		}
		used, limit := sample[h.GPUs[0]].Divide(1, holderAmong([]*hold{h}))[0].MemoryMiB, d.agent.sliceMemory(h.Assignment)
		if used == nil || limit == 0 || api.Size(*used) <= limit {
			h.overruns = 0
			continue
		}
		d.tell(h, fmt.Sprintf("this job uses more than its slice's %s of GPU memory, and is stopped if it goes on", limit))
		if h.overruns++; h.overruns > overrunsAllowed {
			d.agent.stopOverrun(h, fmt.Sprintf("out of GPU memory: stopped for using %s with a slice of %s", api.Size(*used), limit))
		}
	}
}

// stopOverrun leaves alone an attempt that is stopping anyway.
func (a *agent) stopOverrun(h *hold, why string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	t := a.attempts[event.Assigned(h.Assignment)]
	if t == nil || t.stopping() {
		return
	}
	if err := cmp.Or(os.WriteFile(t.folder.Path(overrunFile), []byte(why), 0o600), t.folder.Note(why)); err != nil {
		a.Logger.Warn("could not record why a job is stopped", "job", h.Job, "reason", why, "error", err)
	}
	t.stop(ownNotice)
}

// failIfOverrun makes such a stop the job's failure, or it would only be requeued to do the same again.
func (t *attempt) failIfOverrun(exit event.Exit) event.Exit {
	if why, err := os.ReadFile(t.folder.Path(overrunFile)); err == nil && exit.Stopped {
		return event.Exit{At: exit.At, Code: cmp.Or(exit.Code, 1), Detail: string(why)}
	}
	return exit
}
