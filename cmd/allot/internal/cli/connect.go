package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/allotproject/allot/internal/datadir"
	"github.com/allotproject/allot/pkg/client"
)

// Call is one run of a command that talks to a cluster.
type Call struct {
	*client.Client
	Args []string
	JSON bool
}

// Remote makes command connect to the cluster and then run, and gives it the --json flag.
func Remote(command *cobra.Command, run func(context.Context, Call) error) *cobra.Command {
	asJSON := command.Flags().Bool("json", false, "print the result as JSON")
	command.RunE = func(command *cobra.Command, args []string) error {
		connection, err := connect()
		if err != nil {
			return err
		}
		defer connection.Close()
		return run(command.Context(), Call{Client: connection, Args: args, JSON: *asJSON})
	}
	return command
}

// ServerURL is ALLOT_URL, or else that of the cluster in the default data folder.
func ServerURL() (string, error) {
	if url := os.Getenv("ALLOT_URL"); url != "" {
		return url, nil
	}
	return datadir.Default().ReadURL()
}

func connect() (*client.Client, error) {
	url, err := ServerURL()
	if err != nil {
		return nil, err
	}
	return client.Connect(url, nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
		if err != nil {
			fmt.Fprintln(os.Stderr, "Lost the connection to the cluster; waiting for it to come back.")
		}
	}))
}
