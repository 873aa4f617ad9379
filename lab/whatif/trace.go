package whatif

import (
	"cmp"
	"slices"
	"time"

	"github.com/allotproject/allot/lab/replay"
	"github.com/allotproject/allot/lab/trace"
	"github.com/allotproject/allot/pkg/model/cluster"
)

// defaultPriority is what admission gives a job that states none.
const defaultPriority = 5

// FromTrace is a trace on a cluster, by the rules of [replay]. The period runs from the first submission to the last,
// or, if all come at once, for as long as the longest job.
func FromTrace(config cluster.Config, jobs *trace.Trace) (World, error) {
	setup, err := replay.New(config, jobs)
	if err != nil {
		return World{}, err
	}
	length := jobs.Span()
	if length == 0 {
		longest := slices.MaxFunc(jobs.Jobs, func(a, b trace.Job) int { return cmp.Compare(a.Duration, b.Duration) })
		length = max(time.Second, longest.Duration)
	}
	return World{
		Period: Period{jobs.Start(), jobs.Start().Add(length)},
		Nodes:  madeUp(setup.Cluster.Nodes), Config: forReplay(setup.Cluster), Jobs: jobsOf(setup), Skipped: jobs.Skipped,
		Notes: []string{"The replays begin with an empty cluster, so a trace that is not much longer than its long jobs understates the need."},
	}, nil
}

func jobsOf(setup *replay.Setup) []Job {
	jobs := make([]Job, len(setup.Trace.Jobs))
	for i := range jobs {
		row := &setup.Trace.Jobs[i]
		jobs[i] = Job{ID: row.ID, GPUs: float64(row.GPUs), Submitted: row.Submitted, Ready: row.Submitted}
		jobs[i].User, jobs[i].Spec, jobs[i].Program = setup.Submission(row)
		jobs[i].Spec.Priority = cmp.Or(jobs[i].Spec.Priority, new(defaultPriority))
	}
	return jobs
}
