package jobcmd

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/allotproject/allot/cmd/allot/internal/cli"
	"github.com/allotproject/allot/pkg/api"
)

func wait() *cobra.Command {
	command := &cobra.Command{
		Use:   "wait [--array] ID",
		Short: "Wait for a job to finish, and end with its exit status",
		Long: `Wait for a job to finish, and end with its exit status.

The status is 1 if the job was cancelled, or failed without a status of its own.`,
		Example: `  allot wait 7 && echo done
  allot wait 7 --json
  allot wait --array 120`,
	}
	array := command.Flags().Bool("array", false, "wait for every task of the array, and end as the first that did not succeed")
	return onJob(command, func(ctx context.Context, call cli.Call, id api.JobID) error {
		if *array {
			return awaitArray(ctx, call, id)
		}
		remindOfArray(ctx, call, id)
		return awaitEnd(ctx, call, id)
	})
}

func awaitEnd(ctx context.Context, call cli.Call, id api.JobID) error {
	job, err := call.Wait(ctx, id)
	if err == nil && call.JSON {
		err = cli.PrintJSON(os.Stdout, job)
	}
	if err != nil || job.State == api.Succeeded {
		return err
	}
	return unsuccessful(job)
}

// unsuccessful says how the job ended, and returns the status for that.
func unsuccessful(job api.Job) error {
	fmt.Fprintf(os.Stderr, "%s: %s.\n", inState(job.ID, job.State), cli.Printable(job.Reason))
	if job.State == api.Failed && job.ExitCode != nil && *job.ExitCode > 0 {
		return cli.ExitStatus(*job.ExitCode)
	}
	return cli.ExitStatus(1)
}
