package logcmd

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/allotproject/allot/cmd/allot/internal/cli"
	"github.com/allotproject/allot/pkg/log/backup"
)

func backUp() *cobra.Command {
	command := &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy a running cluster's log into a file",
		Long: `Copy a running cluster's log, and the environments of its unfinished jobs, into a file. That holds every request that
had been acknowledged when it began. An existing file is replaced only by a complete one.

It holds commands and secrets, so only you can read it. Jobs' checkpoints are not in it.`,
		Example: "  allot backup allot-$(date +%F).zip",
		Args:    cli.Args("the file"),
	}
	output := command.Flags().Bool("output", false, "include the jobs' output")
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM) // or half a file of secrets would stay
		defer stop()
		file, err := renameio.NewPendingFile(args[0], renameio.WithStaticPermissions(0o600), renameio.WithTempDir(filepath.Dir(args[0])))
		if err != nil {
			return err
		}
		defer func() { _ = file.Cleanup() }()
		return cli.Direct(ctx, func(ctx context.Context, conn *nats.Conn) error {
			manifest, err := backup.Write(ctx, conn, file, *output)
			if err == nil {
				err = file.CloseAtomicallyReplace()
			}
			if err == nil {
				fmt.Printf("%s holds %d events.\n", args[0], manifest.Events())
			}
			return err
		})
	}
	return command
}

func restore() *cobra.Command {
	command := &cobra.Command{
		Use:   "restore FILE",
		Short: "Put a backup into a new data folder, or a new NATS server",
		Long: `Put a backup into a new data folder for "allot up" or, without --data, into the new NATS server that ALLOT_URL or
ALLOT_CREDENTIAL names, before any service has started on it. It replaces nothing.

Give the agents new data folders too. Jobs that were running are then requeued.`,
		Example: `  allot restore allot-2026-01-05.zip --data ./restored
  allot up --data ./restored`,
		Args: cli.Args("the file"),
	}
	data := command.Flags().String("data", "", "the `folder` to restore into")
	command.RunE = func(command *cobra.Command, args []string) error {
		if *data == "" && os.Getenv("ALLOT_URL")+os.Getenv("ALLOT_CREDENTIAL") == "" {
			return cli.Usagef("missing where to; give --data FOLDER, or set ALLOT_URL or ALLOT_CREDENTIAL")
		}
		file, err := backup.Open(args[0])
		if err != nil {
			return err
		}
		defer file.Close()
		if err := withServer(command.Context(), *data, file.Restore); err != nil {
			return err
		}
		fmt.Printf("Restored %d events, from %s.\n", file.Events(), cli.Time(file.Taken))
		return nil
	}
	return command
}
