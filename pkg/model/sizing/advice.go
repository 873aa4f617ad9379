package sizing

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/text/document"
	"github.com/allotproject/allot/pkg/text/wording"
)

// A rule gives a piece of advice, or nothing.
type rule func(evidence, *event.Terms) string

var (
	// oversized is what a team can want justified.
	oversized = []rule{unusedGPUs, asFastOnFewer, spareMemory}
	hints     = []rule{fitsFraction, shortOfMemory, timeLimit, failures, checkpoints}
)

// Review adds advice and defaults to a job that is about to be admitted. It refuses one that lacks a justification.
func (h *History) Review(config *cluster.Config, spec api.JobSpec, job *event.JobAdmitted) error {
	job.Justification = strings.TrimSpace(spec.Justify)
	runs := evidence(h.runs(job.Likeness()))
	mode, defaults := config.Sizing(job.Team)
	if mode == cluster.SizingOff || len(runs) < minRuns {
		return nil
	}
	excess := runs.apply(oversized, &job.Terms)
	if mode == cluster.SizingJustify && len(excess) > 0 && job.Justification == "" {
		return document.Invalid("justify", `this team wants a reason for a job that looks oversized: %s. Or say why this run needs more, as in --justify "a larger batch", which always gets it in`, strings.Join(excess, "; "))
	}
	asked := job.Terms
	asked.TimeLimit = spec.TimeLimit // and not the team's default
	if job.Advice = slices.Concat(excess, runs.apply(hints, &asked)); defaults {
		job.Advice = append(job.Advice, runs.fillIn(spec, &job.Terms)...)
	}
	return nil
}

func (e evidence) apply(rules []rule, job *event.Terms) (advice []string) {
	for _, rule := range rules {
		if text := rule(e, job); text != "" {
			advice = append(advice, text)
		}
	}
	return advice
}

func unusedGPUs(e evidence, job *event.Terms) string {
	const plainlyUsed = 15 // percent; below it all the GPUs stall, and chance decides which count as used
	runs := e.where(func(r run) bool { return r.GPUs == job.GPUs && r.Used > 0 }).streak(func(r run) bool { return r.Used < r.GPUs && r.Busiest >= plainlyUsed })
	if runs == nil {
		return ""
	}
	used := most(runs, func(r run) int { return r.Used })
	return fmt.Sprintf("your last %d runs used only %d of their %d GPUs, so ask for --gpus %d", len(runs), used, job.GPUs, used)
}

// asFastOnFewer compares runs on one model whose runtimes are steady, since others need not have done the same work.
func asFastOnFewer(e evidence, job *event.Terms) string {
	const steady, asFast = 1.3, 1.1
	model := e[len(e)-1].Model
	timed := func(gpus int) evidence {
		runs := e.where(func(r run) bool { return succeeded(r) && r.GPUs == gpus && r.Model == model })
		if runs == nil || float64(most(runs, ran)) > steady*float64(least(runs, ran)) {
			return nil
		}
		return runs
	}
	asked := timed(job.GPUs)
	for _, gpus := range slices.Compact(sorted(e, func(r run) int { return r.GPUs })) {
		fewer := timed(gpus)
		if asked != nil && fewer != nil && 0 < gpus && gpus < job.GPUs && float64(median(fewer, ran)) <= asFast*float64(median(asked, ran)) {
			return fmt.Sprintf("your last %d runs were as fast on %s as on %d (%s against %s), so ask for --gpus %d",
				len(fewer)+len(asked), wording.Count(gpus, "GPU"), job.GPUs, round(median(fewer, ran)), round(median(asked, ran)), gpus)
		}
	}
	return ""
}

// withMemory are the runs of a job's size that ended well, so whose peak was all that they needed.
func (e evidence) withMemory(job *event.Terms) evidence {
	return e.where(func(r run) bool { return succeeded(r) && r.GPUs == job.GPUs && r.Memory > 0 })
}

func spareMemory(e evidence, job *event.Terms) string {
	const worthSaving = 4 << 10
	runs := e.withMemory(job)
	if runs == nil || job.Memory < 2*ample(most(runs, memory)) || job.Memory-ample(most(runs, memory)) < worthSaving {
		return ""
	}
	return fmt.Sprintf("your last %d runs took at most %s of memory, so ask for --memory %s rather than %s",
		len(runs), roundUp(most(runs, memory)), ample(most(runs, memory)), job.Memory)
}

func shortOfMemory(e evidence, job *event.Terms) string {
	runs := e.withMemory(job)
	if runs == nil || job.Memory == 0 || job.Memory >= least(runs, memory) {
		return ""
	}
	return fmt.Sprintf("your last %d runs took up to %s of memory, so %s is likely too little", len(runs), roundUp(most(runs, memory)), job.Memory)
}

func fitsFraction(e evidence, job *event.Terms) string {
	runs := e.on(1).where(func(r run) bool { return r.Used > 0 && r.GPUMemory > 0 }).streak(func(r run) bool {
		return r.Busiest <= 35 && 5*r.GPUMemory <= 2*r.GPUCapacity
	})
	if runs == nil || job.GPUs != 1 || job.Sliced() {
		return ""
	}
	return fmt.Sprintf("your last %d runs kept their GPU at most %d%% busy and took %s of its memory, so --gpus 0.5 should do",
		len(runs), most(runs, func(r run) int { return r.Busiest }), roundUp(most(runs, gpuMemory)))
}

// timed are the runs of a job's size that ended well, unless any ran out of time.
func (e evidence) timed(job *event.Terms) evidence {
	if slices.ContainsFunc(e, func(r run) bool { return r.TimedOut }) {
		return nil
	}
	return e.on(job.GPUs).where(succeeded)
}

func timeLimit(e evidence, job *event.Terms) string {
	if job.TimeLimit == 0 || job.Kind == api.Interactive {
		return ""
	}
	if runs := e.on(job.GPUs).where(succeeded); runs != nil && job.TimeLimit < least(runs, ran) {
		return fmt.Sprintf("your last %d runs took %s or more, so a time limit of %s is likely too short", len(runs), round(least(runs, ran)), job.TimeLimit)
	}
	if runs := e.timed(job); runs != nil && job.TimeLimit > 2*roomy(most(runs, ran))+api.Duration(time.Hour) {
		return fmt.Sprintf("your last %d runs took at most %s; with --time-limit %s it can use gaps in the plan and start sooner",
			len(runs), round(most(runs, ran)), roomy(most(runs, ran)))
	}
	return ""
}

// failures stops once a run has succeeded, since the fault may then be mended.
func failures(e evidence, _ *event.Terms) string {
	ended := e.where(func(r run) bool { return r.State != api.Cancelled })
	failed := ended.where(func(r run) bool { return r.State == api.Failed })
	if failed == nil || 2*len(failed) < len(ended) || succeeded(ended[len(ended)-1]) {
		return ""
	}
	return fmt.Sprintf("%d of your last %d runs failed, typically after %s", len(failed), len(ended), round(median(failed, ran)))
}

func checkpoints(e evidence, job *event.Terms) string {
	var lost time.Duration
	for _, r := range e {
		lost += r.Lost
	}
	saving := e.streak(func(r run) bool { return r.Saves > 0 })
	switch {
	case !job.Preemptible || job.Checkpoint || lost < 30*time.Minute:
		return ""
	case saving == nil:
		return fmt.Sprintf("your last %d runs lost %s of work to preemptions and faults, which checkpoints would have kept", len(e), round(api.Duration(lost)))
	}
	every := median(saving, func(r run) api.Duration { return api.Duration(r.Saves) })
	return fmt.Sprintf("your last %d runs saved their work about every %s and still lost %s; save more often, or also when told to stop and say --checkpoint",
		len(saving), round(every), round(api.Duration(lost)))
}

func round(d api.Duration) api.Duration {
	if d.Std() >= 10*time.Minute {
		return api.Duration(d.Std().Round(time.Minute))
	}
	return api.Duration(d.Std().Round(100 * time.Millisecond))
}
