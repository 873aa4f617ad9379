package gateway

import (
	"context"

	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

func (g *gateway) nodes(_ context.Context, _ string, request api.NodesRequest) (api.NodesPage, error) {
	page := api.NodesPage{Nodes: []api.Node{}}
	g.runner.View(func(s *state.State) {
		size := 0
		for _, node := range s.Nodes {
			if state.CompareNames(node.Name, request.After) <= 0 {
				continue
			}
			if page.More = size > pageBytes; page.More {
				return
			}
			page.Nodes = append(page.Nodes, showNode(node))
			size += 200 * (1 + len(node.Devices))
		}
	})
	return page, nil
}

func showNode(node *state.Node) api.Node {
	view := api.Node{Name: node.Name, State: node.State, Address: node.Address, Fabric: node.Fabric, Simulated: node.Simulated, GPUs: []api.GPU{}}
	for _, device := range node.Devices {
		view.GPUs = append(view.GPUs, api.GPU{UUID: device.UUID, Model: device.Model, MemoryMiB: device.MemoryMiB, Jobs: node.Holders(device.UUID)})
	}
	return view
}
