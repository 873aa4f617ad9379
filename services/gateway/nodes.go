package gateway

import (
	"context"
	"slices"
	"time"

	"github.com/allotproject/allot/internal/eventlog"
	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

// telemetryPatience is short, since the list of nodes is worth having without their figures.
const telemetryPatience = time.Second

func (g *gateway) nodes(ctx context.Context, _ string, request api.NodesRequest) (api.NodesPage, error) {
	ctx, cancel := context.WithTimeout(ctx, telemetryPatience)
	defer cancel()
	telemetry, _ := g.runner.Log.LatestTelemetry(ctx)
	page := api.NodesPage{Nodes: []api.Node{}}
	g.runner.View(func(s *state.State) {
		size := 0
		for _, node := range withObserved(s.Nodes, telemetry) {
			if state.CompareNames(node.Name, request.After) <= 0 {
				continue
			}
			if page.More = size > pageBytes; page.More {
				return
			}
			page.Nodes = append(page.Nodes, showNode(node, telemetry[node.Name]))
			size += 300 * (1 + len(node.Devices) + len(node.Labels))
		}
	})
	return page, nil
}

// withObserved adds the nodes that are only watched. One that the log still counts on is shown as the log has it.
func withObserved(logged state.Nodes, telemetry map[string]eventlog.Telemetry) state.Nodes {
	nodes := slices.Clone(logged)
	for name, t := range telemetry {
		if t.Observed == nil {
			continue
		}
		observed := &state.Node{Name: name, State: api.NodeObserved, Inventory: *t.Observed}
		if i, known := nodes.Search(name); !known {
			nodes = slices.Insert(nodes, i, observed)
		} else if !nodes[i].Present() && len(nodes[i].Holds) == 0 {
			nodes[i] = observed
		}
	}
	return nodes
}

func showNode(node *state.Node, telemetry eventlog.Telemetry) api.Node {
	view := api.Node{
		Name: node.Name, State: node.State, Address: node.Address, Fabric: node.Fabric, Simulated: node.Simulated,
		CPUs: node.CPUs, Memory: node.Memory, Scratch: node.Scratch, Labels: node.Labels, Unhealthy: node.Unhealthy, GPUs: []api.GPU{},
	}
	if node.State != api.NodeReady && node.State != api.NodeObserved {
		telemetry = eventlog.Telemetry{}
	}
	view.Sampled = telemetry.Time
	for _, device := range node.Devices {
		view.GPUs = append(view.GPUs, api.GPU{
			UUID: device.UUID, Model: device.Model, MemoryMiB: device.MemoryMiB, Clique: device.Clique,
			Jobs: node.Holders(device.UUID), Cordoned: node.Cordoned(device.UUID), GPUUsage: telemetry.GPUs[device.UUID],
		})
	}
	return view
}
