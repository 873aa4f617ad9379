package clustercmd

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/allotproject/allot/cmd/allot/internal/cli"
	"github.com/allotproject/allot/pkg/api"
)

func watch() *cobra.Command {
	return cli.Remote(&cobra.Command{
		Use:   "watch",
		Short: "Follow the allocation stream",
		Long: `Print a line whenever what holds a node's GPUs changes, until interrupted. This needs an administrator.

Each line is all that the node runs from then on. With --json it is the allocation itself.`,
		Example: `  allot watch
  allot watch --json | jq -c '{node, jobs: [.assignments[].job]}'`,
		Args: cli.Args(),
	}, func(ctx context.Context, call cli.Call) error {
		ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
		defer stop()
		allocations, err := call.Allocations(ctx)
		if err != nil {
			return err
		}
		fmt.Fprintln(os.Stderr, `Watching allocations; Ctrl-C ends it. "allot nodes" shows them as they stand.`)
		for allocation, err := range allocations {
			if err == nil && call.JSON {
				err = cli.PrintJSON(os.Stdout, allocation)
			} else if err == nil {
				_, err = fmt.Println(allocationLine(allocation))
			}
			if err != nil && ctx.Err() == nil {
				return err
			}
		}
		return nil
	})
}

func allocationLine(allocation api.Allocation) string {
	holders, held := []string{}, 0
	for _, a := range allocation.Assignments {
		holder := fmt.Sprintf("#%d %.24s (%s) ×%d", a.Job, cli.Printable(a.Name), a.Team, len(a.GPUs))
		if a.Stop != nil {
			holder += " stopping"
		}
		holders, held = append(holders, holder), held+len(a.GPUs)
	}
	if held == 0 {
		holders = []string{"idle"}
	}
	return fmt.Sprintf("%s  %-6s %2d held  %s", allocation.Time.Local().Format(time.TimeOnly), allocation.Node, held, strings.Join(holders, ", "))
}
