package entercmd

import (
	"context"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/allotproject/allot/cmd/allot/internal/cli"
)

func shell() *cobra.Command {
	return withoutJSON(inJob(&cobra.Command{
		Use:   "shell ID",
		Short: "Open a shell inside a running job",
		Long: `Open a shell inside a running job, with the job's account, GPUs, limits, environment and container.

Leaving the shell does not affect the job. The shell ends when the job's attempt does.`,
		Example: `  allot shell 7
  allot shell 7 --rank 1`,
		Args: cli.Args("the job's id"),
	}, func(_ context.Context, v visit) error { return v.run(nil, term.IsTerminal(stdin)) }))
}

func exec() *cobra.Command {
	command := &cobra.Command{
		Use:   "exec ID [flags] -- COMMAND...",
		Short: "Run a command inside a running job",
		Long: `Run a command inside a running job, with the job's account, GPUs, limits, environment and container.

No shell is involved. The exit status is the command's, or 255 if the connection to it is lost.`,
		Example: `  allot exec 7 -- nvidia-smi
  allot exec 7 --rank 1 -t -- top
  allot exec 7 -- tar c results | tar x`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) < 2 {
				return cli.Usagef("missing the job's id or the command, as in: allot exec 7 -- nvidia-smi")
			}
			return nil
		},
	}
	terminal := command.Flags().BoolP("tty", "t", false, "give the command a terminal")
	return withoutJSON(inJob(command, func(_ context.Context, v visit) error { return v.run(v.call.Args[1:], *terminal) }))
}

// withoutJSON is for a command whose output is not allot's own.
func withoutJSON(command *cobra.Command) *cobra.Command {
	command.Flags().Lookup("json").Hidden = true
	return command
}
