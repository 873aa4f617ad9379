package jobcmd

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/allotproject/allot/cmd/allot/internal/cli"
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/text/document"
)

func jobs() *cobra.Command {
	command := &cobra.Command{
		Use:        "jobs",
		SuggestFor: []string{"squeue", "queue", "list", "ls", "ps"},
		Short:      "List the jobs that wait or run",
		Example: `  allot jobs
  allot jobs --mine --state pending --name 'sweep-*'
  allot jobs --all --json | jq '.[] | select(.state == "failed") | .id'`,
		Args: cli.Args(),
	}
	all := command.Flags().BoolP("all", "a", false, "include finished jobs")
	filter := addFilter(command)
	return cli.Remote(command, func(ctx context.Context, call cli.Call) error {
		list, err := filter.list(ctx, call, *all)
		switch {
		case err != nil:
			return err
		case call.JSON:
			return cli.PrintJSON(os.Stdout, list)
		case len(list) == 0:
			fmt.Fprintln(os.Stderr, whyNone(ctx, call, filter, *all))
			if !*all && !filter.given() {
				return nil
			}
		}
		rows := [][]string{{"ID", "NAME", "TEAM", "GPUS", "STATE", "TIME", "NODES OR REASON"}}
		for _, job := range list {
			rows = append(rows, []string{fmt.Sprint(job.ID), taskName(job), job.Team, cmp.Or(slice(job), fmt.Sprint(job.GPUs)), string(job.State), elapsed(job), standing(job)})
		}
		err = cli.PrintTable(os.Stdout, rows)
		printFlags(list)
		return err
	})
}

// whyNone explains an empty table. An unknown team is no error, since a former team's jobs are still listed.
func whyNone(ctx context.Context, call cli.Call, f *filter, all bool) string {
	if f.Team != "" {
		report, err := call.Teams(ctx)
		var teams []string
		for _, team := range report.Teams {
			teams = append(teams, team.Name)
		}
		if err == nil && !slices.Contains(teams, f.Team) {
			return "No job matches: " + document.Unknown("team", f.Team, teams) + "."
		}
	}
	switch finishedToo := all || f.State.Finished(); {
	case f.given() && (finishedToo || f.State != ""):
		return "No job matches."
	case f.given():
		return "No job that waits or runs matches. --all includes finished ones."
	case finishedToo:
		return "No job has been submitted."
	}
	return `No job waits or runs. "allot jobs --all" includes finished ones.`
}

// standing is where a job runs or why it does not, and what is special about that.
func standing(job api.Job) string {
	text := cmp.Or(job.Reason, briefList(job.Nodes))
	if job.Borrowing {
		text += " (borrowed)"
	}
	if job.SharesWith != 0 {
		text += fmt.Sprintf(" (shared with %d)", job.SharesWith)
	}
	for _, flag := range job.Flags {
		text += fmt.Sprintf(" (%s)", flag.Kind)
	}
	return text
}

// printFlags gives the warnings in full below the table, where they are not cut to fit.
func printFlags(list []api.Job) {
	for _, job := range list {
		for _, flag := range job.Flags {
			fmt.Fprintf(os.Stderr, "Job %d: %s.\n", job.ID, flag.Text)
		}
	}
}

// slice names a part of a GPU that was asked for by profile or by memory.
func slice(job api.Job) string {
	if job.MIG == "" && job.GPUSlice > 0 {
		return job.GPUSlice.String()
	}
	return job.MIG
}

// elapsed is how long a job has waited, or how long its latest attempt ran.
func elapsed(job api.Job) string {
	from, to := job.Started, job.Finished
	if job.State == api.Pending || from.IsZero() {
		from = job.Submitted
	}
	if to.IsZero() {
		to = time.Now()
	}
	return api.Duration(max(0, to.Sub(from)).Round(time.Second)).String()
}

func taskName(job api.Job) string {
	if job.Array == 0 {
		return job.Name
	}
	return fmt.Sprintf("%s[%d]", job.Name, job.Index)
}

func briefList(names []string) string {
	const shown = 4
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ","), len(names)-shown)
	}
	return strings.Join(names, ",")
}
