// Package policy holds the cluster's rules. It turns the state into a problem for the planner, and says why a job waits.
package policy

import (
	"cmp"
	"slices"
	"time"

	"github.com/allotproject/allot/internal/planner"
	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

// The future is planned in steps. The present is exact.
const (
	StepLength   = 5 * time.Minute
	horizonSteps = 288
	// horizonJobs bounds the head of the queue that is planned ahead.
	horizonJobs = 1000
	// unknownRuntime stands in for the length of a job without a time limit.
	unknownRuntime = time.Hour
)

// Step numbers the timestep that holds t.
func Step(t time.Time) int64 { return t.Unix() / int64(StepLength/time.Second) }

// Round is a problem, and what its indexes stand for.
type Round struct {
	Problem planner.Problem
	Nodes   []*state.Node
	Holders []*state.Job // nil for what is left of a concluded attempt
	Jobs    []*state.Job

	state *state.State
	now   time.Time
}

// Present asks which jobs start now.
func Present(s *state.State, now time.Time) *Round { return newRound(s, now, 1, len(s.Waiting)) }

// Horizon asks when the head of the queue would start if nothing else arrived.
func Horizon(s *state.State, now time.Time) *Round {
	return newRound(s, now, horizonSteps, horizonJobs)
}

func newRound(s *state.State, now time.Time, steps, head int) *Round {
	r := &Round{Problem: planner.Problem{Steps: steps}, state: s, now: now}
	groups := map[string][]int{}
	for _, team := range s.Config.AllTeams() {
		if team.Limit != nil {
			groups[team.Name] = []int{len(r.Problem.Groups)}
			r.Problem.Groups = append(r.Problem.Groups, planner.Group{Limit: *team.Limit})
		}
	}
	for _, node := range s.Nodes {
		if node.State == api.NodeReady && len(node.Devices) > 0 {
			r.addNode(node, groups)
		}
	}
	r.Jobs = slices.DeleteFunc(slices.Clone(s.Waiting), func(job *state.Job) bool {
		return job.CancelledBy != "" || job.RetryAt.After(now)
	})
	slices.SortStableFunc(r.Jobs, func(a, b *state.Job) int {
		return cmp.Or(cmp.Compare(a.Tier, b.Tier), cmp.Compare(b.Priority, a.Priority))
	})
	r.Jobs = r.Jobs[:min(head, len(r.Jobs))]
	for _, job := range r.Jobs {
		r.Problem.Jobs = append(r.Problem.Jobs, planner.Job{
			Resources: planner.Resources{GPUs: job.GPUs},
			Groups:    groups[job.Team],
			Steps:     r.stepsLeft(job),
			Latest:    steps - 1,
			Class:     int(job.Tier),
			DelayCost: float64(job.Priority),
		})
	}
	return r
}

func (r *Round) addNode(node *state.Node, groups map[string][]int) {
	for _, held := range node.Holds {
		hold := planner.Hold{
			Parts:  []planner.Part{{Node: len(r.Nodes), Resources: planner.Resources{GPUs: len(held.GPUs)}}},
			End:    1,
			Groups: groups[held.Team],
		}
		job := r.state.Running.Find(held.Job)
		if job != nil && held.Stop == nil {
			hold.End = r.stepsLeft(job)
		}
		r.Problem.Holds, r.Holders = append(r.Problem.Holds, hold), append(r.Holders, job)
	}
	r.Nodes = append(r.Nodes, node)
	r.Problem.Nodes = append(r.Problem.Nodes, planner.Node{
		Resources: planner.Resources{GPUs: len(node.Devices)}, Model: node.Devices[0].Model, Fabric: node.Fabric,
	})
}

func (r *Round) stepsLeft(job *state.Job) int {
	left := unknownRuntime
	if job.TimeLimit > 0 {
		left = job.TimeLimit.Std()
		if job.Attempt != nil {
			left -= r.now.Sub(job.Attempt.Allocated)
		}
	}
	return max(1, int((left+StepLength-1)/StepLength))
}
