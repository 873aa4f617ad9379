package servecmd

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/allotproject/allot/cmd/allot/internal/cli"
	"github.com/allotproject/allot/internal/access"
	"github.com/allotproject/allot/internal/cluster"
	"github.com/allotproject/allot/internal/datadir"
	"github.com/allotproject/allot/internal/runner"
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/services/agent"
)

func serveAgent(alone *standalone) *cobra.Command {
	command := &cobra.Command{
		Use:   "agent",
		Short: "Run this node's share of the jobs",
		Long: `Run this node's share of the jobs.

Jobs go on when the agent stops, and the next agent with the same --data adopts them.`,
		Example: `  allot serve agent
  allot serve agent --credential /etc/allot/join-token
  allot serve agent --node n0 --simulate-gpus 8 --data /var/lib/allot
  allot serve agent --gpus 4,5,6,7 --rack r12 --label disk=nvme --health /etc/allot/health
  allot serve agent --mig-on-demand --slicing mps --dcgm-exporter http://127.0.0.1:9400
  allot serve agent --observe-only`,
		Args: cli.Args(),
	}
	flags := command.Flags()
	name := flags.String("node", hostName(), "the node's name, which a join token also gives")
	flags.StringVar(&alone.join, "join", "", "the node's join `TOKEN`; other users see it among the processes, which --credential avoids")
	data := flags.String("data", string(datadir.Default()), "folder for the jobs' output and exit statuses")
	checkpoints := flags.String("checkpoints", "", "folder for the jobs' checkpoints, best shared by all nodes (default DATA/checkpoints)")
	address := flags.String("address", "", "where other nodes reach this one (default the host name)")
	inventory, observer := addInventoryFlags(command), addObserveFlags(command)
	launch, cache := addLaunchFlags(command), addCacheFlags(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		if err := alone.read(); err != nil {
			return err
		}
		if !flags.Changed("node") {
			*name = cmp.Or(access.HolderOf(alone.profile.Login()).Node, *name)
		}
		if err := cmp.Or(cluster.CheckName("--node", *name), alone.checkHolder(api.Holder{Node: *name})); err != nil {
			return cli.Usagef("%w", err)
		}
		dir, err := filepath.Abs(*data)
		if err != nil {
			return err
		}
		setup, err := inventory.setup(datadir.Dir(dir), *name)
		if err != nil {
			return err
		}
		if setup.Inventory.Address = *address; *address == "" {
			setup.Inventory.Address, _ = os.Hostname()
		}
		if observer.wanted {
			return observer.run(command.Context(), alone, setup)
		}
		if setup.Site, err = launch.site(datadir.Dir(dir), setup); err != nil {
			return err
		}
		if err := cache.equip(&setup, 1); err != nil {
			return err
		}
		if *checkpoints != "" {
			if setup.Checkpoints, err = filepath.Abs(*checkpoints); err != nil {
				return err
			}
		}
		return runAlone(command.Context(), alone, func(ctx context.Context, env runner.Env) error { return agent.Run(ctx, env, setup) })
	}
	return command
}
