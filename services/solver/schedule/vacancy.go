package schedule

import (
	"slices"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/rules"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/services/solver/planner"
)

// maxGPUless of a node's jobs may have no GPU, so that its allocation always fits in a message.
const maxGPUless = 400

// tenancy is what a node's jobs take of it that the planner does not count.
type tenancy struct {
	scratch   api.Size
	exclusive bool
	gpuless   int
}

func (t *tenancy) add(job *state.Job) {
	if t.scratch, t.exclusive = t.scratch+job.Scratch, t.exclusive || job.Exclusive; job.GPUs == 0 {
		t.gpuless++
	}
}

// vacant reports whether a node has that for a job. Its GPUs keep an exclusive job apart from all but those without any.
func (g *grid) vacant(node *state.Node, job *state.Job) bool {
	t := g.tenancyOf(node.Name)
	return node.TakesWork() && t.scratch+job.Scratch <= max(node.Scratch, t.scratch) &&
		(!job.Exclusive || t.gpuless == 0) && (job.GPUs > 0 || !t.exclusive && t.gpuless < maxGPUless)
}

func (g *grid) tenancyOf(node string) *tenancy {
	if g.tenancies == nil {
		g.tenancies = map[string]*tenancy{}
		for _, node := range g.State.Nodes {
			g.tenancies[node.Name] = &tenancy{}
		}
		for _, h := range g.Holders {
			if h.Attempt != nil {
				for _, member := range h.Attempt.Members {
					g.tenancies[member.Node].add(h.Job)
				}
				continue
			}
			for _, part := range h.Reservation.Parts {
				g.tenancies[part.Node].add(h.Job)
			}
		}
	}
	return g.tenancies[node]
}

// moveIn notes a placement for the jobs that come after it in the round.
func (g *grid) moveIn(job *state.Job, parts []planner.Part) {
	for _, p := range parts {
		if job.Replica != nil {
			g.placedOn[job.ID] = g.nodes[p.Node].Name
		}
		if choosy(job) {
			t := g.tenancyOf(g.nodes[p.Node].Name)
			before := *t
			if t.add(job); *t != before {
				clear(g.vacancies)
			}
		}
	}
}

// vacanciesFor lists the nodes that suit a choosy job now.
func (g *grid) vacanciesFor(job *state.Job) []int {
	key := nodeNeedsOf(job)
	if g.vacancies[key] == nil {
		g.vacancies[key] = g.nodesWhere(func(node *state.Node) bool { return g.couldHost(node, job) && g.vacant(node, job) })
	}
	return g.vacancies[key]
}

func (g *grid) couldHost(node *state.Node, job *state.Job) bool {
	return g.dedication(node) == nil && rules.Meets(node, &job.Terms)
}

// crowdedOut reports whether there are nodes that a job could use but for their other jobs.
func (g *grid) crowdedOut(job *state.Job) bool {
	return choosy(job) && slices.ContainsFunc(g.nodes, func(node *state.Node) bool { return g.couldHost(node, job) && !g.vacant(node, job) })
}
