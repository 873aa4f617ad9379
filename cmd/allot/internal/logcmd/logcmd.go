// Package logcmd has the commands that look after the log: reading, checking, backing up and restoring it.
package logcmd

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/allotproject/allot/cmd/allot/internal/cli"
	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/site/datadir"
	"github.com/allotproject/allot/pkg/site/natsd"
)

// Commands lists them.
func Commands() []*cobra.Command {
	log := cli.Parent(&cobra.Command{Use: "log", Short: "Read or check the cluster's event log", Example: "  allot log show --job 7\n  allot log verify"})
	log.AddCommand(show(), verify())
	return []*cobra.Command{log, backUp(), restore()}
}

// withServer reaches the running cluster or, given a data folder, starts a server on that for the time being.
func withServer(ctx context.Context, folder string, run func(context.Context, *nats.Conn) error) error {
	if folder == "" {
		return cli.Direct(ctx, run)
	}
	dir := datadir.Dir(folder)
	unlock, err := dir.Lock()
	if err != nil {
		return err
	}
	defer unlock()
	conn, stop, err := natsd.Offline(dir.Path("nats"), slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})))
	if err != nil {
		return errors.Join(fmt.Errorf("opening %s", folder), err)
	}
	defer stop()
	return run(ctx, conn)
}

const dataUsage = "read the data `folder` of a cluster that is stopped"

// scan reads the running cluster's log, or that in the folder of one that is stopped.
func scan(command *cobra.Command, from int64, fold func(event.Event, uint64)) error {
	data, _ := command.Flags().GetString("data")
	if _, err := os.Stat(filepath.Join(data, "nats")); data != "" && err != nil {
		return fmt.Errorf("%s holds no cluster", data)
	}
	return withServer(command.Context(), data, func(ctx context.Context, conn *nats.Conn) error { return eventlog.Scan(ctx, conn, from, fold) })
}
