package entercmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/crypto/ssh"
	"golang.org/x/term"

	"github.com/allotproject/allot/cmd/allot/internal/cli"
	"github.com/allotproject/allot/internal/session"
)

// These statuses are as in ssh and the shells.
const (
	broken   = 255
	signaled = 128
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

func (v visit) run(args []string, terminal bool) error {
	err := v.attend(args, terminal)
	exit, exited := errors.AsType[*ssh.ExitError](err)
	if _, given := errors.AsType[cli.ExitStatus](err); given || err == nil {
		return err
	}
	if !exited {
		fmt.Fprintf(os.Stderr, "allot: lost the connection to job %d: %v\n", v.job, err)
		return cli.ExitStatus(broken)
	}
	if exit.ExitStatus() == signaled+int(syscall.SIGKILL) {
		fmt.Fprintf(os.Stderr, "The command was killed, as it is when the job ends; see \"allot status %d\".\n", v.job)
	}
	return cli.ExitStatus(exit.ExitStatus())
}

// attend returns with the user's terminal as it was.
func (v visit) attend(args []string, terminal bool) error {
	command, err := v.NewSession()
	if err != nil {
		return err
	}
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGWINCH, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGPIPE)
	defer signal.Stop(signals)
	if terminal {
		restore, err := lendTerminal(command)
		if err != nil {
			return err
		}
		defer restore()
	}
	if err := session.Start(command, args); err != nil {
		return err
	}
	return await(command, signals)
}

// await passes on Ctrl-C and changes of size. At any other signal it gives up, and so hangs up on the command.
func await(command *ssh.Session, signals <-chan os.Signal) error {
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	for {
		select {
		case err := <-ended:
			return err
		case received := <-signals:
			switch received {
			case syscall.SIGINT:
				_ = command.Signal(ssh.SIGINT)
			case syscall.SIGWINCH:
				_ = command.WindowChange(terminalSize())
			default:
				return cli.ExitStatus(signaled + received.(syscall.Signal))
			}
		}
	}
}
