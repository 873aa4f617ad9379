// Package entercmd has the commands that reach into a running job.
package entercmd

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/allotproject/allot/cmd/allot/internal/cli"
	"github.com/allotproject/allot/internal/session"
	"github.com/allotproject/allot/pkg/api"
)

// Commands lists them.
func Commands() []*cobra.Command { return []*cobra.Command{shell(), exec(), forward()} }

// visit is one run of a command inside a job.
type visit struct {
	session.Client
	call cli.Call
	job  api.JobID
}

// inJob makes command enter the job that its first argument names, and then run.
func inJob(command *cobra.Command, run func(context.Context, visit) error) *cobra.Command {
	var request api.EnterRequest
	command.Flags().IntVar(&request.Rank, "rank", 0, "which of a gang's nodes, counted from 0")
	command.Args = cobra.MatchAll(command.Args, func(_ *cobra.Command, args []string) error {
		id, err := strconv.ParseInt(args[0], 10, 53)
		if request.Job = api.JobID(id); err != nil || id < 1 {
			return cli.Usagef(`%q is not a job's id; "allot jobs" lists them`, args[0])
		}
		return nil
	})
	cli.Remote(command, func(ctx context.Context, call cli.Call) error {
		tunnel, err := call.Enter(ctx, request)
		if err != nil {
			return err
		}
		client, err := session.NewClient(tunnel)
		if err != nil {
			return err
		}
		defer client.Close()
		return run(ctx, visit{Client: client, call: call, job: request.Job})
	})
	return command
}
