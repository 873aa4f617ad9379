package jobcmd

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/allotproject/allot/cmd/allot/internal/cli"
	"github.com/allotproject/allot/internal/document"
	"github.com/allotproject/allot/internal/policy"
	"github.com/allotproject/allot/pkg/api"
)

func submit() *cobra.Command {
	command := &cobra.Command{
		Use:   "submit [flags] -- COMMAND...",
		Short: "Submit a job and print its id",
		Long: `Submit a job and print its id.

The command runs without a shell, in the current directory unless --dir names another.
With -f the job comes from a YAML or JSON file, and flags override its fields.`,
		Example: `  allot submit -- nvidia-smi
  allot submit --gpus 4 --team nlp --name bert --time-limit 6h --checkpoint -- python train.py
  allot submit -f job.yaml --dry-run
  allot wait $(allot submit -- sh -c 'echo $CUDA_VISIBLE_DEVICES')`,
	}
	flags := newJobFlags(command.Flags())
	dryRun := command.Flags().Bool("dry-run", false, "check the job and estimate its start, without submitting it")
	var spec api.JobSpec
	command.PreRunE = func(_ *cobra.Command, args []string) (err error) {
		spec, err = flags.job(args)
		return err
	}
	return cli.Remote(command, func(ctx context.Context, call cli.Call) error {
		if *dryRun {
			why, err := call.Preview(ctx, spec)
			if err != nil {
				return err
			}
			if why.Reason == "" {
				why.Summary = "it would start at once"
			}
			return printExplanation(call, "If submitted now", why)
		}
		outcome, err := call.Submit(ctx, spec)
		if err != nil {
			return err
		}
		if call.JSON {
			return cli.PrintJSON(os.Stdout, outcome)
		}
		if outcome.Duplicate {
			fmt.Fprintf(os.Stderr, "Job %d already has this key; nothing new was submitted.\n", outcome.Job)
		}
		warn(outcome.Warnings)
		fmt.Println(outcome.Job)
		return nil
	})
}

// jobFlags are the fields of a job as flags. Only those that are given count, so defaults stay with the cluster.
type jobFlags struct {
	set       *pflag.FlagSet
	file      *string
	overrides map[string]func(*api.JobSpec)
}

func newJobFlags(set *pflag.FlagSet) *jobFlags {
	f := &jobFlags{set: set, overrides: map[string]func(*api.JobSpec){}}
	set.SetInterspersed(false) // the command's own flags are not ours, with or without "--"
	set.SortFlags = false
	f.file = set.StringP("file", "f", "", "read the job from this file; - is standard input")
	duration := func(name string, _ api.Duration, usage string) *api.Duration {
		value := new(api.Duration)
		set.Var((*cli.Duration)(value), name, usage)
		return value
	}
	instant := func(name string, _ time.Time, usage string) *time.Time {
		value := new(time.Time)
		set.Var((*cli.Instant)(value), name, usage)
		return value
	}
	bind(f, set.Float64, "gpus", "number of GPUs (default 1)", func(j *api.JobSpec, v float64) { j.GPUs = &v })
	bind(f, set.StringSlice, "gpu-models", "GPU models that it can use (default any)", func(j *api.JobSpec, v []string) { j.GPUModels = v })
	bind(f, set.String, "team", "team that the job counts against", func(j *api.JobSpec, v string) { j.Team = v })
	bind(f, set.String, "name", "name to show in lists", func(j *api.JobSpec, v string) { j.Name = v })
	bind(f, set.String, "kind", "training, batch-inference, quantization or interactive", func(j *api.JobSpec, v string) { j.Kind = api.Kind(v) })
	bind(f, set.Int, "tier", "1 production, 2 critical, 3 standard (default) or 4 opportunistic", func(j *api.JobSpec, v int) { j.Tier = new(api.Tier(v)) })
	bind(f, set.Int, "priority", "order among the team's jobs, 1 to 10 (default 5)", func(j *api.JobSpec, v int) { j.Priority = &v })
	bind(f, duration, "time-limit", "stop the job after this long, like 90m or 2d", func(j *api.JobSpec, v api.Duration) { j.TimeLimit = v })
	bind(f, instant, "earliest-start", "hold it until then, like 22:00, 2026-01-05T22:00 or +6h", func(j *api.JobSpec, v time.Time) { j.EarliestStart = v })
	bind(f, instant, "deadline", "reserve GPUs so that it ends by then; needs a time limit", func(j *api.JobSpec, v time.Time) { j.Deadline = v })
	bind(f, set.Bool, "preemptible", "with =false it runs only inside the guarantee, and is never displaced", func(j *api.JobSpec, v bool) { j.Preemptible = &v })
	bind(f, set.Bool, "checkpoint", "the job saves its work when told to stop, and resumes", func(j *api.JobSpec, v bool) { j.Checkpoint = v })
	bind(f, set.String, "signal", "signal that tells the job to stop (default SIGTERM)", func(j *api.JobSpec, v string) { j.Signal = v })
	bind(f, duration, "grace", "time between that signal and the kill", func(j *api.JobSpec, v api.Duration) { j.Grace = &v })
	bind(f, set.String, "dir", "working directory on the node", func(j *api.JobSpec, v string) { j.Dir = v })
	bind(f, set.String, "key", "submit at most one job with this key in 7 days", func(j *api.JobSpec, v string) { j.Key = v })
	return f
}

func bind[T any](f *jobFlags, define func(string, T, string) *T, name, usage string, set func(*api.JobSpec, T)) {
	var zero T
	value := define(name, zero, usage)
	f.overrides[name] = func(job *api.JobSpec) { set(job, *value) }
}

func (f *jobFlags) job(command []string) (api.JobSpec, error) {
	var job policy.JobFile
	var err error
	switch {
	case *f.file != "":
		if job, err = document.ReadFile[policy.JobFile](*f.file); err != nil {
			return job.JobSpec, err
		}
	case len(command) == 0:
		return job.JobSpec, cli.Usagef("missing the command, as in: allot submit -- python train.py")
	}
	if len(command) > 0 {
		job.Command = command
	}
	f.set.Visit(func(flag *pflag.Flag) {
		if override := f.overrides[flag.Name]; override != nil {
			override(&job.JobSpec)
		}
	})
	if job.Dir, err = filepath.Abs(job.Dir); err != nil {
		return job.JobSpec, err
	}
	if err := job.Validate(); err != nil {
		return job.JobSpec, cli.Usagef("%w", err)
	}
	return job.JobSpec, nil
}
