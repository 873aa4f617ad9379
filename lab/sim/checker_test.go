package sim_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/lab/sim"
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/audit"
	"github.com/allotproject/allot/pkg/model/event"
)

type span struct{ from, to time.Time }

// checker holds the log against what truly happened: to the nodes, to the programs, and to the time.
type checker struct {
	t     *testing.T
	plane *sim.Plane
	audit audit.Audit

	acknowledged map[uint64]sim.Program // the submissions that are yet to be admitted
	programs     map[api.JobID]sim.Program
	cuts         map[string][]span
	lost         map[api.JobID]bool // the jobs that were on a node when it was lost, or lost power
	runs         []sim.Run
	concluded    map[event.AttemptID]conclusion
	filled       bool // the log's disk has been full
	skewed       bool // the server's clock has been wrong, so the log does not say exactly when things happened
}

func newChecker(t *testing.T, plane *sim.Plane) *checker {
	c := &checker{
		t: t, plane: plane, acknowledged: map[uint64]sim.Program{}, programs: map[api.JobID]sim.Program{},
		cuts: map[string][]span{}, lost: map[api.JobID]bool{}, concluded: map[event.AttemptID]conclusion{},
	}
	plane.OnEvent = c.check
	plane.Cluster.OnRun = func(run sim.Run) {
		c.runs, c.lost[run.Job] = append(c.runs, run), c.lost[run.Job] || run.PowerCut
	}
	return c
}

// check sees an event before the audit's state does.
func (c *checker) check(e event.Event) {
	s, now := &c.audit.State, c.plane.Cluster.Now()
	switch e := e.(type) {
	case *event.JobAdmitted:
		require.Contains(c.t, c.acknowledged, e.Request, "it is admitted twice")
		c.programs[e.Job] = c.acknowledged[e.Request]
		delete(c.acknowledged, e.Request)
	case *event.JobRejected:
		c.t.Fatalf("request %d is rejected: %s", e.Request, e.Reason)
	case *event.NodeJudged:
		if e.State == api.NodeLost {
			c.checkLost(e)
		}
	case *event.GPUsCordoned:
		if !strings.Contains(e.Reason, "fell silent") {
			break
		}
		require.True(c.t, c.wasCut(e.Node, e.Time, 20*time.Second), "job %d is taken from %s at %s", e.Job, e.Node, e.Time)
		c.lost[e.Job] = true
	case *event.AttemptStopping:
		if job := s.Running.Find(e.Job); e.Cause == event.TimeLimit && job != nil && job.AttemptID() == e.AttemptID {
			require.GreaterOrEqual(c.t, now.Sub(job.Attempt.Allocated), job.TimeLimit.Std()-job.Kept, "job %d is stopped early", e.Job)
			require.WithinRange(c.t, job.Attempt.Allocated, epoch, now)
		}
	case *event.JobRequeued:
		failed := e.Cause == event.Failure && c.programs[e.Job].ExitCode != 0
		require.True(c.t, e.Cause == event.Displaced || failed || c.lost[e.Job], "job %d is requeued: %s", e.Job, e.Reason)
		c.conclude(s.Attempting(e.AttemptID), e)
	case *event.JobFinished:
		job := s.Job(e.Job)
		require.NotNil(c.t, job, "job %d finishes twice", e.Job)
		timedOut := job.Attempt != nil && job.Attempt.Cause == event.TimeLimit
		failed := c.programs[e.Job].ExitCode != 0 && job.Retried == job.Retries
		require.True(c.t, e.State == api.Succeeded || job.CancelledBy != "" || timedOut || failed || strings.Contains(e.Reason, "gave up"),
			"job %d ends: %s", e.Job, e.Reason)
		c.conclude(s.Running.Find(e.Job), e)
	}
	c.audit.Add(e)
	require.Empty(c.t, c.audit.Faults)
}

// wasCut reports whether a node had been cut off for so long at a time.
func (c *checker) wasCut(node string, at time.Time, length time.Duration) bool {
	return slices.ContainsFunc(c.cuts[node], func(cut span) bool {
		return !at.Before(cut.from.Add(length-2*step)) && !at.After(cut.to.Add(step))
	})
}

func (c *checker) checkLost(e *event.NodeJudged) {
	require.True(c.t, c.wasCut(e.Node, e.Time, nodeTimeout), "node %s is judged lost at %s, and was cut off at %v", e.Node, e.Time, c.cuts[e.Node])
	for _, job := range c.audit.State.Running {
		if slices.Contains(job.Attempt.Nodes(), e.Node) {
			c.lost[job.ID] = true
		}
	}
}

// finish checks the programs' runs. Only the run on a lost node, which nobody can stop, may overlap the job's next.
func (c *checker) finish() {
	for i, a := range c.runs {
		for _, b := range c.runs[:i] {
			if a.Job == b.Job && !c.lost[a.Job] {
				require.False(c.t, b.Finished && c.programs[b.Job].ExitCode == 0, "job %d ran again after it was done", a.Job)
			}
			if a.Start.Before(b.End) && b.Start.Before(a.End) {
				require.False(c.t, a.Job == b.Job && !c.lost[a.Job], "job %d ran twice at once", a.Job)
				require.False(c.t, slices.ContainsFunc(a.GPUs, func(gpu string) bool { return slices.Contains(b.GPUs, gpu) }),
					"jobs %d and %d held a GPU at once", a.Job, b.Job)
			}
		}
	}
	c.checkOutcomes()
	c.checkBills()
}
