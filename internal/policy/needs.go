package policy

import (
	"maps"
	"slices"
	"strconv"

	"github.com/allotproject/allot/internal/document"
	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/planner"
	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

// resources is what a job takes of a node on which it has so many GPUs.
func resources(job *state.Job, gpus int) planner.Resources {
	milliCPUs, memory := job.Share(gpus)
	return planner.Resources{GPUs: gpus, MilliCPUs: milliCPUs, MemoryMiB: int(memory)}
}

// choosy reports whether a job cares for more in a node than the planner counts.
func choosy(job *state.Job) bool {
	return job.GPUs == 0 || job.Sliced() || job.GPUMemory > 0 || job.Scratch > 0 || job.Exclusive || len(job.NodeLabels) > 0
}

// nodeNeeds is all that tells apart the nodes of two choosy jobs.
type nodeNeeds struct {
	gpus               int
	slice              api.Slice
	gpuMemory, scratch api.Size
	exclusive          bool
	labels             string
}

func nodeNeedsOf(job *state.Job) nodeNeeds {
	needs := nodeNeeds{gpus: job.GPUs, slice: job.Slice, gpuMemory: job.GPUMemory, scratch: job.Scratch, exclusive: job.Exclusive}
	if len(job.NodeLabels) > 0 {
		for _, key := range slices.Sorted(maps.Keys(job.NodeLabels)) {
			needs.labels += strconv.Quote(key) + strconv.Quote(job.NodeLabels[key])
		}
	}
	return needs
}

// meets reports whether a node is of the kind that a job needs, whatever runs on it.
func meets(node *state.Node, terms *event.Terms) bool {
	for key, value := range terms.NodeLabels {
		if have, labelled := node.Labels[key]; !labelled || have != value {
			return false
		}
	}
	for _, device := range node.Devices {
		if terms.GPUs > 0 && api.Size(device.MemoryMiB) < terms.GPUMemory {
			return false
		}
	}
	if terms.Sliced() && !supplies(node, terms.Slice) {
		return false
	}
	return terms.Scratch <= node.Scratch && (!terms.Exclusive || allWhole(node) && terms.GPUs%len(node.Devices) == 0)
}

// allWhole reports whether a job could have all of a node, which it cannot if any GPU is in MIG mode.
func allWhole(node *state.Node) bool {
	return len(node.Devices) > 0 && !slices.ContainsFunc(node.Devices, func(d event.Device) bool { return d.MIG != nil })
}

func supplies(node *state.Node, slice api.Slice) bool {
	if slice.MIG == "" {
		return max(1, int(slice.Memory)) <= leastMemory(node)
	}
	return slices.ContainsFunc(node.Devices, func(d event.Device) bool { return d.MIG != nil && slices.Contains(d.MIG.Offers(), slice.MIG) })
}

// wholeNodes rounds an exclusive job up to the smallest node that holds it, or else to a number of the largest.
func wholeNodes(s *state.State, terms event.Terms) (int, error) {
	best, want := 0, max(1, terms.GPUs)
	terms.Exclusive = false
	for _, node := range s.Nodes {
		size := len(node.Devices)
		if node.Present() && allWhole(node) && meets(node, &terms) && allows(terms.GPUModels, node.Model()) && (best < want && size > best || size >= want && size < best) {
			best = size
		}
	}
	if best == 0 {
		return 0, document.Invalid("exclusive", "no present node suits the job, so the size of one is not known; ask for all of a node's GPUs instead")
	}
	return (want + best - 1) / best * best, nil
}

// tenancy is what a node's jobs take of it that the planner does not count.
type tenancy struct {
	scratch            api.Size
	exclusive, gpuless bool
}

func (t *tenancy) add(job *state.Job) {
	t.scratch, t.exclusive, t.gpuless = t.scratch+job.Scratch, t.exclusive || job.Exclusive, t.gpuless || job.GPUs == 0
}

// vacant reports whether a node has that for a job. Its GPUs keep an exclusive job apart from all but those without any.
func (g *grid) vacant(node *state.Node, job *state.Job) bool {
	t := g.tenancyOf(node.Name)
	return node.TakesWork() && t.scratch+job.Scratch <= max(node.Scratch, t.scratch) &&
		(!job.Exclusive || !t.gpuless) && (job.GPUs > 0 || !t.exclusive)
}

func (g *grid) tenancyOf(node string) *tenancy {
	if g.tenancies == nil {
		g.tenancies = map[string]*tenancy{}
		for _, node := range g.state.Nodes {
			g.tenancies[node.Name] = &tenancy{}
		}
		for _, h := range g.holders {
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
	return g.dedication(node) == nil && meets(node, &job.Terms)
}

// crowdedOut reports whether there are nodes that a job could use but for their other jobs.
func (g *grid) crowdedOut(job *state.Job) bool {
	return choosy(job) && slices.ContainsFunc(g.nodes, func(node *state.Node) bool { return g.couldHost(node, job) && !g.vacant(node, job) })
}
