package jobcmd

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/allotproject/allot/cmd/allot/internal/cli"
	"github.com/allotproject/allot/pkg/api"
)

func jobs() *cobra.Command {
	command := &cobra.Command{
		Use:   "jobs",
		Short: "List the jobs that wait or run",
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
		case len(list) == 0 && !*all && !filter.given():
			fmt.Fprintln(os.Stderr, `No job waits or runs. "allot jobs --all" includes finished ones.`)
			return nil
		}
		rows := [][]string{{"ID", "NAME", "TEAM", "GPUS", "STATE", "TIME", "NODES OR REASON"}}
		for _, job := range list {
			where := job.Reason
			if where == "" {
				where = briefList(job.Nodes)
			}
			if job.Borrowing {
				where += " (borrowed)"
			}
			if job.SharesWith != 0 {
				where += fmt.Sprintf(" (shared with %d)", job.SharesWith)
			}
			for _, flag := range job.Flags {
				where += fmt.Sprintf(" (%s)", flag.Kind)
			}
			rows = append(rows, []string{fmt.Sprint(job.ID), taskName(job), job.Team, cmp.Or(slice(job), fmt.Sprint(job.GPUs)), string(job.State), elapsed(job), where})
		}
		err = cli.PrintTable(os.Stdout, rows)
		printFlags(list)
		return err
	})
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

func describeGPUs(job api.Job) string {
	switch {
	case job.MIG != "":
		return fmt.Sprintf("a MIG instance of %s, counted as %v", job.MIG, job.GPUs)
	case job.GPUSlice > 0:
		return fmt.Sprintf("a slice of %s, counted as %v", job.GPUSlice, job.GPUs)
	case job.SharesWith != 0:
		return fmt.Sprintf("%v, shared with job %d", job.GPUs, job.SharesWith)
	}
	return fmt.Sprint(job.GPUs)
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

func status() *cobra.Command {
	return onJob(&cobra.Command{
		Use:     "status ID",
		Aliases: []string{"show"},
		Short:   "Describe a job",
		Example: `  allot status 7
  allot status 7 --json | jq -r .state`,
	}, func(ctx context.Context, call cli.Call, id api.JobID) error {
		job, err := call.Job(ctx, id)
		if err != nil {
			return err
		}
		if call.JSON {
			return cli.PrintJSON(os.Stdout, job)
		}
		return cli.PrintTable(os.Stdout, slices.DeleteFunc(describe(job), func(row []string) bool { return row[1] == "" }))
	})
}

func describe(job api.Job) [][]string {
	rows := [][]string{
		{"Job", fmt.Sprint(job.ID)},
		{"Name", taskName(job)},
		{"Project", job.Project},
		{"Labels", cli.Labels(job.Labels, ", ")},
		{"Link", job.Link},
		{"State", string(job.State)},
		{"Reason", job.Reason},
		{"Owner", job.User + ", of team " + job.Team},
		{"Command", shellWords(job.Command)},
		{"GPUs", describeGPUs(job)},
		{"Kind", fmt.Sprintf("%s, tier %d, priority %d", job.Kind, job.Tier, job.Priority)},
		{"Time limit", (*cli.Duration)(&job.TimeLimit).String()},
		{"Submitted", cli.Time(job.Submitted)},
		{"Earliest start", cli.Time(job.EarliestStart)},
		{"Deadline", cli.Time(job.Deadline)},
		{"Checkpointed", cli.Time(job.Checkpointed)},
		{"Work lost", (*cli.Duration)(new(api.Duration(job.WorkLost.Std().Round(time.Second)))).String()},
	}
	for _, flag := range job.Flags {
		rows = append(rows, []string{"Warning", flag.Text})
	}
	for _, advice := range job.Advice {
		rows = append(rows, []string{"Advice", advice})
	}
	rows = append(rows, []string{"Justification", job.Justification})
	if job.Extended > 0 {
		rows = append(rows, []string{"Extended", fmt.Sprintf("by %s; not stopped for idleness before %s", job.Extended, cli.Time(job.SparedUntil))})
	}
	if job.Borrowing {
		rows = append(rows, []string{"Borrowing", "yes: an owner may take its GPUs back"})
	}
	if job.Preemptions > 0 {
		rows = append(rows, []string{"Preemptions", strconv.Itoa(job.Preemptions)})
	}
	if job.Progress > 0 {
		rows = append(rows, []string{"Progress", fmt.Sprintf("%.1f%%", 100*job.Progress)})
	}
	if guess := job.Runtime; guess.Median > 0 && !job.State.Finished() {
		rows = append(rows, []string{"Runtime", fmt.Sprintf("guessed at %s, likely %s to %s", guess.Median, guess.Low, guess.High)})
	}
	if job.Attempt > 0 {
		rows = append(rows, []string{"Attempt", fmt.Sprintf("%d, on %s", job.Attempt, briefList(job.Nodes))})
	}
	rows = append(rows, []string{"Started", cli.Time(job.Started)}, []string{"Finished", cli.Time(job.Finished)})
	if job.ExitCode != nil {
		rows = append(rows, []string{"Exit status", strconv.Itoa(*job.ExitCode)})
	}
	return rows
}

func shellWords(words []string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, " \t\n'\"\\$`*?;&|<>(){}[]#~!") {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
