package whatif

import (
	"math"

	"github.com/allotproject/allot/pkg/text/wording"
)

// caveats notes where the replays of a history depart from the cluster as it was.
func (h *History) caveats(w *World) {
	unserved, gpus := 0, 0.0
	for _, r := range h.records {
		if r.job.Replica == nil && r.job.Attempts == 0 && !r.job.Hold && len(r.after) == 0 && r.job.EarliestStart.Before(w.To) {
			unserved, gpus = unserved+1, gpus+r.job.Amount().GPUs()
		}
	}
	if unserved > 0 {
		w.notef("The need may be greater than the replays show: %s, asking for %.6g GPUs in all, queued and never started.", wording.Count(unserved, "job"), gpus)
	}
	if mean, gpus := h.gpuHours/w.Length().Hours(), float64(w.Nodes.GPUs()); math.Abs(mean-gpus) > 0.02*gpus {
		w.notef("On average %.1f GPUs were usable. The replays have the %.0f of the period's end throughout.", mean, gpus)
	}
	if h.special {
		w.notef("Grants or a pause were in force, which the replays leave out.")
	}
}

// noteJobs counts the jobs that are not replayed just as they ran. The records are those of the world's jobs, in order.
func (w *World) noteJobs(records []*record) {
	note := func(format string, applies func(*Job, *record) bool) {
		jobs := 0
		for i, r := range records {
			if applies(&w.Jobs[i], r) {
				jobs++
			}
		}
		if jobs > 0 {
			w.notef(format, wording.Count(jobs, "job"))
		}
	}
	note("Carried over from before the period: %s, replayed for the work that was left, and not counted in the waits.",
		func(job *Job, _ *record) bool { return job.Carried })
	note("Not finished yet: %s, replayed for the work done so far.",
		func(_ *Job, r *record) bool { return r.finished.IsZero() })
	note("Cancelled: %s, replayed for the work done until then.",
		func(_ *Job, r *record) bool { return r.cutShort })
	note("Shared a GPU: %s, replayed on whole GPUs at full speed. The replays share none, so they overstate the need.",
		func(_ *Job, r *record) bool { return len(r.spells) > 0 })
}
