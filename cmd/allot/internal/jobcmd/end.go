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
	return onJob(&cobra.Command{
		Use:   "wait ID",
		Short: "Wait for a job to finish, and end with its exit status",
		Long: `Wait for a job to finish, and end with its exit status.

The status is 1 if the job was cancelled, or failed without a status of its own.`,
		Example: `  allot wait 7 && echo done
  allot wait 7 --json`,
	}, func(ctx context.Context, call cli.Call, id api.JobID) error {
		job, err := call.Wait(ctx, id)
		if err == nil && call.JSON {
			err = cli.PrintJSON(os.Stdout, job)
		}
		if err != nil || job.State == api.Succeeded {
			return err
		}
		fmt.Fprintf(os.Stderr, "%s: %s.\n", inState(id, job.State), cli.Printable(job.Reason))
		if job.State == api.Failed && job.ExitCode != nil && *job.ExitCode > 0 {
			return cli.ExitStatus(*job.ExitCode)
		}
		return cli.ExitStatus(1)
	})
}

func cancel() *cobra.Command {
	return onJob(&cobra.Command{
		Use:   "cancel ID",
		Short: "Cancel a job",
		Long: `Cancel a job.

A running job gets its signal, and is killed when its grace is over. This command does not wait for that.`,
		Example: `  allot cancel 7
  allot cancel 7; allot wait 7`,
	}, func(ctx context.Context, call cli.Call, id api.JobID) error {
		if err := call.Cancel(ctx, id); err != nil {
			return err
		}
		if call.JSON {
			return cli.PrintJSON(os.Stdout, api.Outcome{Job: id})
		}
		fmt.Fprintf(os.Stderr, "Cancelling job %d.\n", id)
		return nil
	})
}
