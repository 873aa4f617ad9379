package gateway

import (
	"context"
	"time"

	"github.com/allotproject/allot/internal/cluster"
	"github.com/allotproject/allot/internal/policy"
	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

func (g *gateway) teams(context.Context, string, struct{}) (teams api.Teams, err error) {
	g.runner.View(func(s *state.State) { teams = policy.NewStanding(s, time.Now().UTC()).Teams() })
	return teams, nil
}

func (g *gateway) config(_ context.Context, user string, _ struct{}) (config cluster.Config, err error) {
	g.runner.View(func(s *state.State) { config = s.Config })
	if !config.IsAdmin(user) {
		return cluster.Config{}, &api.Error{Code: api.CodeForbidden, Message: `only an administrator may read the configuration; "allot teams" shows each team's share`}
	}
	return config, nil
}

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
		view.GPUs = append(view.GPUs, api.GPU{UUID: device.UUID, Model: device.Model, MemoryMiB: device.MemoryMiB, Jobs: node.Holders(device.UUID), Cordoned: node.Cordoned(device.UUID)})
	}
	return view
}
