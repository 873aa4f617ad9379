package scenario

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/allotproject/allot/services/solver/planner"
)

// GPUName names a node's GPU as results do.
func GPUName(node string, index int) string { return node + "/" + strconv.Itoa(index) }

// stay is a job's or a replica's time on one node.
type stay struct {
	node, gpus, start, end int
	job, service           int // one of them is -1
}

// nameGPUs turns a plan's counts into GPUs, by job and by service and step. Handing them out in order of start always
// works: whatever is free when a stay begins remains free, as nothing later has been named yet.
func (f *File) nameGPUs(plan planner.Plan) (jobs [][]string, services [][][]string) {
	jobs, services = make([][]string, len(f.Jobs)), make([][][]string, len(f.Services))
	for s := range services {
		services[s] = slices.Repeat([][]string{{}}, f.Steps())
	}
	nodes := f.devices()
	for _, s := range f.stays(plan) {
		names := nodes[s.node].handOut(s)
		if s.job >= 0 {
			jobs[s.job] = append(jobs[s.job], names...)
			continue
		}
		for t := s.start; t < s.end; t++ {
			services[s.service][t] = append(services[s.service][t], names...)
		}
	}
	return jobs, services
}

func (f *File) stays(plan planner.Plan) []stay {
	var stays []stay
	for i, at := range plan.Jobs {
		for _, part := range at.Parts {
			stays = append(stays, stay{part.Node, part.GPUs, at.Start, at.Start + f.StepsIn(f.Jobs[i].Duration), i, -1})
		}
	}
	for i, serving := range plan.Services {
		for _, r := range serving.Replicas {
			stays = append(stays, stay{r.Node, f.Services[i].Size(), r.Start, r.End, -1, i})
		}
	}
	slices.SortStableFunc(stays, func(a, b stay) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	return stays
}

// nodeDevices are the GPUs of one node.
type nodeDevices []struct {
	name     string
	freeFrom int
}

func (f *File) devices() []nodeDevices {
	var nodes []nodeDevices
	for _, n := range f.Nodes {
		for _, name := range n.Names() {
			node := make(nodeDevices, n.GPUs)
			for i := range node {
				node[i].name = GPUName(name, i)
			}
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// handOut gives jobs the lowest free GPUs and replicas the highest, which keeps each kind together in a picture.
func (node nodeDevices) handOut(s stay) []string {
	names := make([]string, 0, s.gpus)
	for i := 0; len(names) < s.gpus; i++ {
		gpu := &node[i]
		if s.job < 0 {
			gpu = &node[len(node)-1-i]
		}
		if gpu.freeFrom <= s.start {
			gpu.freeFrom, names = s.end, append(names, gpu.name)
		}
	}
	return names
}
