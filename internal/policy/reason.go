package policy

import (
	"iter"
	"slices"

	"github.com/allotproject/allot/internal/planner"
	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

// block names the binding reason for which the planner could not place a job.
func (r *Round) block(c *candidate, at planner.Placement) {
	_, reserved := r.reservations[c.ID]
	switch c.window = r.windowInWay(c.Job, at.Obstacle); {
	case c.reason != "": // it was only tried ahead of its time
	case r.cordonedOut(c.Job):
		c.reason = api.WaitCordon
	case c.window != nil:
		c.reason = api.WaitMaintenance
	case at.Obstacle == planner.NoNode && r.crowdedOut(c.Job):
		c.reason = api.WaitResources
	case at.Obstacle == planner.NoNode:
		c.reason = api.WaitNoNode
	case reserved && c.Replica == nil:
		c.reason = api.WaitReserved
	case at.Obstacle == planner.OverLimit:
		c.reason, c.limit = api.WaitLimit, &r.limits.all[at.Group]
	case r.freeFor(c.Job) < c.GPUs:
		c.reason = api.WaitCapacity
	case (len(r.reservations) > 0 || len(r.line) > 1) && r.fitsFree(c.Job):
		c.reason = api.WaitReservation
	case (c.CPUs > 0 || c.Memory > 0) && r.fitsFree(c.Job):
		c.reason = api.WaitResources
	default:
		c.reason = api.WaitFragmentation
	}
}

// freeOn yields the number of free GPUs on each node that a job could use, with the node's size.
func (r *Round) freeOn(job *state.Job) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		only := r.warmNodes(job, r.nodesFor(job), failing)
		for n, node := range r.problem.Nodes {
			if suits(job, node.Model) && (only == nil || slices.Contains(only, n)) && !yield(max(0, r.free[n]), node.GPUs) {
				return
			}
		}
	}
}

func suits(job *state.Job, model string) bool { return allows(job.GPUModels, model) }

func allows(models []string, model string) bool {
	return len(models) == 0 || slices.Contains(models, model)
}

func (r *Round) freeFor(job *state.Job) (gpus int) {
	for free := range r.freeOn(job) {
		gpus += free
	}
	return gpus
}

// fitsFree reports whether the free GPUs lie together as a job needs them, whoever they are promised to.
func (r *Round) fitsFree(job *state.Job) bool {
	whole, partial, widest := 0, 0, 0
	for free, size := range r.freeOn(job) {
		if widest = max(widest, size); free == size {
			whole += free
		} else {
			partial = max(partial, free)
		}
		if free >= job.GPUs {
			return true
		}
	}
	return job.GPUs > widest && whole+partial >= job.GPUs
}

// Reasons yields each waiting job that something keeps from starting, in the order of the queue.
func (r *Round) Reasons() iter.Seq2[*state.Job, api.WaitReason] {
	return func(yield func(*state.Job, api.WaitReason) bool) {
		for _, c := range r.queue {
			if c.reason != "" && !yield(c.Job, c.reason) {
				return
			}
		}
	}
}
