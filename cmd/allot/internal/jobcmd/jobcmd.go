// Package jobcmd has the commands that submit, follow and end jobs.
package jobcmd

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/allotproject/allot/cmd/allot/internal/cli"
	"github.com/allotproject/allot/pkg/api"
)

// Commands lists them in the order of a job's life.
func Commands() []*cobra.Command {
	return []*cobra.Command{submit(), jobs(), status(), why(), logs(), wait(), cancel()}
}

// onJob is [cli.Remote] for a command whose one argument is a job's id.
func onJob(command *cobra.Command, run func(context.Context, cli.Call, api.JobID) error) *cobra.Command {
	var id int64
	command.Args = cobra.MatchAll(cli.Args("the job's id"), func(_ *cobra.Command, args []string) (err error) {
		if id, err = strconv.ParseInt(args[0], 10, 53); err != nil || id < 1 {
			return cli.Usagef(`%q is not a job's id; "allot jobs" lists them`, args[0])
		}
		return nil
	})
	return cli.Remote(command, func(ctx context.Context, call cli.Call) error { return run(ctx, call, api.JobID(id)) })
}
