package simcmd

import (
	"fmt"
	"io"

	"github.com/allotproject/allot/cmd/allot/internal/cli"
	"github.com/allotproject/allot/lab/replay"
	"github.com/allotproject/allot/lab/trace"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/text/document"
)

func (o *options) read(stderr io.Writer) (*replay.Setup, error) {
	config, err := o.readCluster()
	if err != nil {
		return nil, err
	}
	jobs, err := trace.Read(o.trace)
	if err != nil {
		return nil, err
	}
	services, err := o.readServices(stderr)
	if err != nil {
		return nil, err
	}
	setup, err := replay.New(config, jobs, services...)
	if err != nil {
		return nil, err
	}
	setup.Losses = o.losses
	if o.pairs != "" {
		if err := setup.Share(o.profiles, o.pairs); err != nil {
			return nil, err
		}
	} else if o.profiles != "" {
		fmt.Fprintf(stderr, "%s is ignored: jobs share GPUs only with --pairs\n", o.profiles)
	}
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
		if config.Nodes, err = cluster.ParseShape(o.nodes); err != nil {
			err = cli.Usagef("--nodes: %w", err)
		}
	} else if len(config.Nodes) == 0 {
		err = &document.Error{File: o.cluster, Field: "nodes", Problem: "missing; list them, like [{name: n, count: 16, gpus: 8}], or add --nodes 16x8"}
	}
	return config, err
}
