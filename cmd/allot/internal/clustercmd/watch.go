package clustercmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/allotproject/allot/cmd/allot/internal/cli"
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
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
			if errors.Is(err, nats.ErrPermissionViolation) {
				return fmt.Errorf(`only an administrator may watch allocations; "allot nodes" shows them as they stand (%w)`, err)
			}
			if err != nil && ctx.Err() == nil {
				return err
			}
		}
		return nil
	})
}

func allocationLine(allocation api.Allocation) string {
	var holders []string
	held := map[string]event.Milli{} // of each GPU, which two jobs that share it both name whole
	for _, a := range allocation.Assignments {
		for _, gpu := range a.GPUs {
			held[gpu] = min(event.Whole, held[gpu]+event.Held(a)/event.Milli(len(a.GPUs)))
		}
		holder := fmt.Sprintf("#%d %.24s (%s) ×%s", a.Job, cli.Printable(a.Name), a.Team, event.Held(a))
		if a.Stop != nil {
			holder += " stopping"
		}
		holders = append(holders, holder)
	}
	var total event.Milli
	for _, part := range held {
		total += part
	}
	return fmt.Sprintf("%s  %-6s %2s held  %s", allocation.Time.Local().Format(time.TimeOnly), allocation.Node, total, cmp.Or(strings.Join(holders, ", "), "idle"))
}
