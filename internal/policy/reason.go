package policy

import (
	"fmt"
	"time"

	"github.com/allotproject/allot/internal/planner"
	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

// Verdict is a round of the present, solved.
type Verdict struct {
	*Round
	Plan planner.Plan

	obstacles map[api.JobID]planner.Obstacle
	free      int
}

// Decide solves the present.
func Decide(s *state.State, now time.Time) *Verdict {
	v := &Verdict{Round: Present(s, now), obstacles: map[api.JobID]planner.Obstacle{}}
	v.Plan = planner.Solve(&v.Problem, planner.Options{})
	for _, node := range v.Nodes {
		v.free += len(node.Free())
	}
	for i, job := range v.Jobs {
		if v.obstacles[job.ID] = v.Plan.Jobs[i].Obstacle; v.Plan.Jobs[i].Placed() {
			v.free -= job.GPUs
		}
	}
	return v
}

// Reason is empty for a job that nothing keeps waiting.
func (v *Verdict) Reason(job *state.Job) api.WaitReason {
	switch obstacle := v.obstacles[job.ID]; {
	case job.RetryAt.After(v.now):
		return api.WaitBackoff
	case obstacle == planner.NoObstacle:
		return ""
	case obstacle == planner.NoNode:
		return api.WaitNoNode
	case obstacle == planner.OverLimit:
		return api.WaitLimit
	case v.free >= job.GPUs:
		return api.WaitFragmentation
	}
	return api.WaitCapacity
}

// Summary puts a waiting job's reason into words.
func (v *Verdict) Summary(job *state.Job) string {
	switch v.Reason(job) {
	case api.WaitBackoff:
		return "its last attempt hit a fault; it is retried in " + job.RetryAt.Sub(v.now).Round(time.Second).String()
	case api.WaitNoNode:
		total := 0
		for _, node := range v.Nodes {
			total += len(node.Devices)
		}
		return fmt.Sprintf("no present nodes can hold %d GPUs (the cluster has %d); it waits for nodes to join", job.GPUs, total)
	case api.WaitLimit:
		return fmt.Sprintf("team %s would exceed its limit", job.Team)
	case api.WaitFragmentation:
		return fmt.Sprintf("fragmentation: %d GPUs are free, but not %d together", v.free, job.GPUs)
	case api.WaitCapacity:
		return fmt.Sprintf("it needs %d GPUs and %d are free", job.GPUs, v.free)
	}
	return "about to start"
}

// Explain adds the evidence to [Verdict.Summary].
func (v *Verdict) Explain(job *state.Job) api.Explanation {
	return api.Explanation{Job: job.ID, State: job.State(), Reason: v.Reason(job), Summary: v.Summary(job)}
}
