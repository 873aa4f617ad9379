package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/client"
)

// CompleteJobs offers the ids of the user's live jobs to the shell.
var CompleteJobs = completion(func(ctx context.Context, c *client.Client) (choices []cobra.Completion) {
	jobs, _ := c.Jobs(ctx, api.JobsRequest{JobFilter: api.JobFilter{User: c.User()}})
	for _, job := range jobs {
		choices = append(choices, cobra.CompletionWithDesc(fmt.Sprint(job.ID), Printable(job.Name)+", "+string(job.State)))
	}
	return choices
})

// CompleteTeams offers the teams' names.
var CompleteTeams = completion(func(ctx context.Context, c *client.Client) (choices []cobra.Completion) {
	report, _ := c.Teams(ctx)
	for _, team := range report.Teams {
		choices = append(choices, team.Name)
	}
	return choices
})

// completion offers nothing, quickly, when the cluster does not answer.
func completion(list func(context.Context, *client.Client) []cobra.Completion) cobra.CompletionFunc {
	return func(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
		connection, _, err := connect()
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		defer connection.Close()
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		return list(ctx, connection), cobra.ShellCompDirectiveNoFileComp
	}
}
