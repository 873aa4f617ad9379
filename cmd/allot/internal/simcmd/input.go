package simcmd

import (
	"strconv"
	"strings"

	"github.com/allotproject/allot/cmd/allot/internal/cli"
	"github.com/allotproject/allot/internal/cluster"
	"github.com/allotproject/allot/internal/document"
	"github.com/allotproject/allot/internal/replay"
	"github.com/allotproject/allot/internal/trace"
)

func (o *options) read() (*replay.Setup, error) {
	config, err := o.readCluster()
	if err != nil {
		return nil, err
	}
	jobs, err := trace.Read(o.trace)
	if err != nil {
		return nil, err
	}
	setup, err := replay.New(config, jobs)
	if err != nil {
		return nil, err
	}
	setup.Losses = o.losses
	if o.history != "" {
		setup.History, err = trace.Read(o.history)
	}
	return setup, err
}

func (o *options) readCluster() (config cluster.Config, err error) {
	if o.cluster != "" {
		if config, err = document.ReadFile[cluster.Config](o.cluster); err != nil {
			return config, err
		}
	}
	if o.nodes != "" {
		config.Nodes, err = parseNodes(o.nodes)
	} else if len(config.Nodes) == 0 {
		err = &document.Error{File: o.cluster, Field: "nodes", Problem: "missing; list them, like [{name: n, count: 16, gpus: 8}], or add --nodes 16x8"}
	}
	return config, err
}

func parseNodes(shape string) ([]cluster.Node, error) {
	before, after, _ := strings.Cut(strings.ToLower(shape), "x")
	count, _ := strconv.Atoi(before)
	gpus, _ := strconv.Atoi(after)
	nodes := []cluster.Node{{Name: "n", Count: &count, GPUs: gpus}}
	if cluster.CheckNodes(nodes) != nil {
		return nil, cli.Usagef("--nodes is %q; want it like 16x8, with up to %d GPUs a node and %d in all", shape, cluster.MaxNodeGPUs, cluster.MaxGPUs)
	}
	return nodes, nil
}
