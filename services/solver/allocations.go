package solver

import (
	"time"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/eventlog"
	"github.com/allotproject/allot/internal/planner"
	"github.com/allotproject/allot/internal/policy"
	"github.com/allotproject/allot/internal/runner"
	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

// allocations gathers what one decision adds to each node, and names the devices.
type allocations struct {
	state  *state.State
	drafts map[*state.Node]*draft
}

type draft struct {
	free  []string
	added []api.Assignment
}

func newAllocations(s *state.State) *allocations {
	return &allocations{state: s, drafts: map[*state.Node]*draft{}}
}

// start gives a job all of its parts or, if a GPU is not free yet or the decision has no room for them, none.
func (a *allocations) start(job *state.Job, parts []planner.Part, nodes []*state.Node) {
	if len(a.drafts)+len(parts) > eventlog.MaxBatch {
		return
	}
	for _, part := range parts {
		node := nodes[part.Node]
		if a.drafts[node] == nil {
			a.drafts[node] = &draft{free: node.Free()}
		}
		if len(a.drafts[node].free) < part.GPUs {
			return
		}
	}
	for rank, part := range parts {
		draft := a.drafts[nodes[part.Node]]
		assignment := api.Assignment{
			Job: job.ID, Attempt: job.Attempts + 1, Name: job.Name, Team: job.Team,
			GPUs: draft.free[:part.GPUs:part.GPUs], Admitted: job.Admitted,
		}
		if len(parts) > 1 {
			assignment.Gang = api.Gang{Rank: rank, Size: len(parts), Leader: nodes[parts[0].Node].Address}
		}
		draft.free, draft.added = draft.free[part.GPUs:], append(draft.added, assignment)
	}
}

// write tells every node whose holds have changed. Those with new work always fit; the rest can wait a round.
func (a *allocations) write(d *runner.Decision, now time.Time) {
	room := eventlog.MaxBatch - len(a.drafts)
	for _, node := range a.state.Nodes {
		var added []api.Assignment
		if draft := a.drafts[node]; draft != nil {
			added = draft.added
		}
		if len(added) == 0 {
			if room == 0 || !node.Outdated() {
				continue
			}
			room--
		}
		all := append(append(make([]api.Assignment, 0, len(node.Holds)+len(added)), node.Holds...), added...)
		d.Add(&event.Allocation{Step: policy.Step(now), Node: node.Name, Assignments: all})
	}
}
