package solver

import (
	"context"
	"encoding/json"
	"time"

	"github.com/allotproject/allot/internal/planner"
	"github.com/allotproject/allot/internal/policy"
	"github.com/allotproject/allot/internal/runner"
	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

const (
	outlookPause  = time.Second // at least this long between two outlooks
	outlookEffort = 2000
)

// publishOutlook plans the horizon after each change and each timestep, beside the hot path.
func publishOutlook(ctx context.Context, r *runner.Runner) error {
	for ctx.Err() == nil {
		var seq uint64
		var sketch outlook
		r.View(func(s *state.State) { seq, sketch = s.Seq, newOutlook(s, time.Now().UTC()) })
		data, err := json.Marshal(sketch.solve())
		if err == nil {
			err = r.Log.Conn().Publish(api.PlanSubject, data)
		}
		if err != nil && ctx.Err() == nil {
			r.Logger.Warn("could not publish the plan", "error", err)
		}

		pause := time.After(outlookPause)
		step, cancel := context.WithTimeout(ctx, policy.StepLength)
		_ = r.Await(step, func(s *state.State) bool { return s.Seq > seq })
		cancel()
		select {
		case <-pause:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// outlook is a problem with its own copy of every name, so that it can be solved while the state moves on.
type outlook struct {
	now     time.Time
	problem planner.Problem
	nodes   []string
	holders []api.JobID
	jobs    []api.JobID
}

func newOutlook(s *state.State, now time.Time) outlook {
	round := policy.Horizon(s, now)
	o := outlook{now: now, problem: round.Problem, holders: ids(round.Holders), jobs: ids(round.Jobs)}
	for _, node := range round.Nodes {
		o.nodes = append(o.nodes, node.Name)
	}
	return o
}

func ids(jobs []*state.Job) []api.JobID {
	ids := make([]api.JobID, len(jobs))
	for i, job := range jobs {
		if job != nil {
			ids[i] = job.ID
		}
	}
	return ids
}

func (o outlook) solve() api.Plan {
	solved := planner.Solve(&o.problem, planner.Options{Effort: outlookEffort})
	plan := api.Plan{Time: o.now, StepLength: api.Duration(policy.StepLength), Jobs: []api.PlannedJob{}}
	for _, node := range o.problem.Nodes {
		plan.GPUs += node.GPUs - node.Withheld
	}
	for i := range o.problem.Steps {
		at := o.now.Add(time.Duration(i) * policy.StepLength)
		plan.Steps = append(plan.Steps, api.PlanStep{Step: policy.Step(at), Time: at})
	}
	for i, hold := range o.problem.Holds {
		o.draw(&plan, api.PlannedJob{Job: o.holders[i], Running: true, Steps: hold.End - hold.Start}, hold.Start, hold.Parts)
	}
	for i, placement := range solved.Jobs {
		if placement.Placed() {
			o.draw(&plan, api.PlannedJob{Job: o.jobs[i], Steps: o.problem.Jobs[i].Steps}, placement.Start, placement.Parts)
			plan.Steps[placement.Start].Starts = append(plan.Steps[placement.Start].Starts, o.jobs[i])
		}
	}
	return plan
}

func (o outlook) draw(plan *api.Plan, job api.PlannedJob, start int, parts []planner.Part) {
	job.StartStep = plan.Steps[start].Step
	for _, part := range parts {
		job.GPUs += float64(part.GPUs)
		job.Nodes = append(job.Nodes, o.nodes[part.Node])
	}
	for i := start; i < min(start+job.Steps, len(plan.Steps)); i++ {
		plan.Steps[i].GPUs += job.GPUs
	}
	if job.Job != 0 {
		plan.Jobs = append(plan.Jobs, job)
	}
}
