package servecmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/allotproject/allot/cmd/allot/internal/cli"
	"github.com/allotproject/allot/internal/cluster"
	"github.com/allotproject/allot/internal/datadir"
	"github.com/allotproject/allot/internal/gpu"
	"github.com/allotproject/allot/internal/node"
	"github.com/allotproject/allot/internal/runner"
	"github.com/allotproject/allot/services/agent"
)

func serveAgent(health *string) *cobra.Command {
	command := &cobra.Command{
		Use:   "agent",
		Short: "Run this node's share of the jobs",
		Long: `Run this node's share of the jobs.

Jobs go on when the agent stops, and the next agent with the same --data adopts them.`,
		Example: `  allot serve agent
  allot serve agent --node n0 --simulate-gpus 8 --data /var/lib/allot`,
		Args: cli.Args(),
	}
	flags := command.Flags()
	name := flags.String("node", hostName(), "the node's name")
	data := flags.String("data", string(datadir.Default()), "folder for the jobs' output and exit statuses")
	checkpoints := flags.String("checkpoints", "", "folder for the jobs' checkpoints, best shared by all nodes (default DATA/checkpoints)")
	address := flags.String("address", "", "where other nodes reach this one (default the host name)")
	fabric := flags.String("fabric", "", "name of the network within which a job may span nodes")
	simulated := flags.Int("simulate-gpus", 0, "make up this many GPUs instead of finding real ones")
	command.RunE = func(command *cobra.Command, _ []string) error {
		if err := cluster.CheckName("--node", *name); err != nil {
			return cli.Usagef("%w", err)
		}
		if flags.Changed("simulate-gpus") && (*simulated < 1 || *simulated > cluster.MaxNodeGPUs) {
			return cli.Usagef("--simulate-gpus: got %d; a node has 1 to %d GPUs", *simulated, cluster.MaxNodeGPUs)
		}
		dir, err := filepath.Abs(*data)
		if err != nil {
			return err
		}
		var setup node.Setup
		if setup, err = newSetup(datadir.Dir(dir), cluster.Node{Name: *name, GPUs: *simulated, Fabric: *fabric}); errors.Is(err, gpu.ErrNoDriver) {
			return fmt.Errorf("%w; to try allot without GPUs, add --simulate-gpus 8", err)
		} else if err != nil {
			return err
		}
		if setup.Inventory.Address = *address; *address == "" {
			setup.Inventory.Address, _ = os.Hostname()
		}
		if *checkpoints != "" {
			if setup.Checkpoints, err = filepath.Abs(*checkpoints); err != nil {
				return err
			}
		}
		return runAlone(command.Context(), *health, func(ctx context.Context, env runner.Env) error { return agent.Run(ctx, env, setup) })
	}
	return command
}
