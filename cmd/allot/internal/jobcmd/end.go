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
	}, awaitEnd)
}

func awaitEnd(ctx context.Context, call cli.Call, id api.JobID) error {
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
}
