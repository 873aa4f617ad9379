package schedule

import (
	"slices"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/rules"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/services/solver/planner"
)

// cordonedOut reports whether a job would fit the empty cluster, but not what the cordons leave of it.
func (r *Round) cordonedOut(job *state.Job) bool {
	if !r.cordons {
		return false
	}
	need, all, open, widest := max(1, job.GPUs), 0, 0, 0
	for _, node := range r.nodes {
		if !r.fitFor(job, node) {
			continue
		}
		size, left := offerTo(job, node)
		if left >= need {
			return false
		}
		all, open, widest = all+size, open+left, max(widest, size)
	}
	return all >= need && (widest >= need || open < need)
}

// offerTo counts a node's GPUs of the kind that a job takes, and those of them that are not cordoned.
// To a job without GPUs the node itself counts as one.
func offerTo(job *state.Job, node *state.Node) (all, open int) {
	count := func(uuid string) {
		if all++; !slices.ContainsFunc(node.Closures, func(c api.Closure) bool { return c.Window == 0 && (c.GPU == "" || c.GPU == uuid) }) {
			open++
		}
	}
	if job.GPUs == 0 {
		count("")
		return all, open
	}
	for i := range node.Devices {
		if device := &node.Devices[i]; (device.MIG != nil) == (job.Slice.MIG != "") {
			count(device.UUID)
		}
	}
	return all, open
}

// windowInWay finds the window without which a job would start, or would have any node to wait for.
func (r *Round) windowInWay(job *state.Job, obstacle planner.Obstacle) *state.Window {
	windows := r.windowsBefore(job)
	if len(windows) == 0 || obstacle == planner.OverLimit {
		return nil
	}
	nowhere := obstacle == planner.NoNode
	if nowhere && r.capacityFor(job) < job.GPUs || !nowhere && !r.fitsFree(job) {
		return nil
	}
	for i := range windows {
		for _, n := range r.nodesIn(&windows[i]) {
			if node := r.nodes[n]; r.fitFor(job, node) && (nowhere || r.free[n] >= min(job.GPUs, len(node.Devices))) {
				return &windows[i]
			}
		}
	}
	return nil
}

// fitFor reports whether a job could use a node if that were open and empty.
func (r *Round) fitFor(job *state.Job, node *state.Node) bool {
	var service *state.Service
	if job.Replica != nil {
		service = r.State.Services.Find(job.Replica.Service)
	}
	return suits(job, node.Model()) && rules.Meets(node, &job.Terms) && r.dedication(node) == dedicationOf(service)
}

func (r *Round) capacityFor(job *state.Job) (gpus int) {
	for _, node := range r.nodes {
		if r.fitFor(job, node) {
			gpus += len(node.Devices)
		}
	}
	return gpus
}
