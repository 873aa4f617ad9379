package sim_test

import (
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
)

// conclusion is what the control plane made of an attempt.
type conclusion struct {
	gpus   int
	lasted time.Duration // from its allocation
	limit  time.Duration

	kept                         bool // its work, for the next attempt
	timedOut, faulted, cancelled bool
	credited                     bool
	// unheard says that one of its nodes was given up on.
	unheard bool
}

// longest is the attempt's GPUs for all the time that it was placed.
func (c conclusion) longest() int64 { return int64(event.Wholes(c.gpus)) * c.lasted.Milliseconds() }

func (c *checker) conclude(job *state.Job, e event.Event) {
	if job == nil {
		return
	}
	end := conclusion{gpus: job.GPUs, lasted: c.plane.Cluster.Now().Sub(job.Attempt.Allocated), limit: job.TimeLimit.Std()}
	end.unheard = slices.ContainsFunc(job.Attempt.Members, func(m state.Member) bool {
		return m.Exit == nil || m.Exit.Detail == "the node was lost" || m.Exit.Code == 137
	})
	switch e := e.(type) {
	case *event.JobRequeued: // these programs save all of their work or none
		end.kept, end.faulted = e.Kept > 0, e.Cause == event.Fault
		end.credited = !end.kept && e.Cause != event.Failure
	case *event.JobFinished:
		end.timedOut, end.faulted = strings.Contains(e.Reason, "time limit"), strings.Contains(e.Reason, "gave up")
		end.credited, end.cancelled = end.faulted, e.State == api.Cancelled
	}
	c.concluded[job.AttemptID()] = end
}

// checkOutcomes wants a time limit to count only time that was run, and each attempt to end by what came first.
func (c *checker) checkOutcomes() {
	if c.skewed {
		return
	}
	worked := map[api.JobID]time.Duration{}
	for _, run := range c.runs {
		end, ran := c.concluded[event.AttemptID{Job: run.Job, Attempt: run.Attempt}], run.End.Sub(run.Start)
		// A full disk keeps a node that is heard from reporting an exit. If it is lost next, nothing tells of that.
		if end.timedOut && (!end.unheard || !c.filled) {
			require.GreaterOrEqual(c.t, worked[run.Job]+ran, end.limit, "job %d had not reached its time limit", run.Job)
		}
		if run.PowerCut && !end.cancelled && !end.timedOut {
			require.True(c.t, end.credited, "job %d lost power, and is not retried for free", run.Job)
		}
		if run.Finished && !end.unheard && !end.timedOut && !end.cancelled {
			require.False(c.t, end.credited || end.kept, "job %d ended by itself, and is taken as stopped", run.Job)
		}
		if end.kept {
			worked[run.Job] += ran
		}
	}
}
