package servecmd

import (
	"context"
	"os"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/allotproject/allot/cmd/allot/internal/cli"
	"github.com/allotproject/allot/cmd/allot/internal/servecmd/demo"
)

func demoReplica() *cobra.Command {
	return &cobra.Command{
		Use: "demo-replica", Hidden: true, Args: cli.Args(),
		RunE: func(*cobra.Command, []string) error { return demo.ServeReplica() },
	}
}

// offerDemoCluster takes the demo's nodes and teams, unless the user or the machine has any to offer.
func (c *localCluster) offerDemoCluster(ctx context.Context) error {
	if !c.demo || c.config != nil || len(c.simulated) > 0 || !c.nodes[0].Inventory.Simulated {
		return nil
	}
	if untouched, err := demo.Untouched(ctx, c.admin); !untouched {
		return err
	}
	config, err := demo.Cluster()
	if err != nil {
		return err
	}
	c.config, c.simulated = &config, config.Nodes
	c.nodes, c.origin, err = localNodes(c.dir, c.simulated)
	return err
}

// runDemo starts once the cluster is ready, and has tidied up when it returns.
func (c *localCluster) runDemo(ctx context.Context, conn *nats.Conn, ready, leave <-chan struct{}) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-leave:
			cancel()
		case <-ctx.Done():
		}
	}()
	select {
	case <-ready:
		(&demo.Demo{Admin: c.admin, Conn: conn, Replica: []string{self, demoReplica().Name()}, Logger: c.logger}).Run(ctx)
	case <-ctx.Done():
	}
	return nil
}
