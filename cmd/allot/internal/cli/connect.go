package cli

import (
	"context"
	"os"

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

func connect() (*client.Client, error) {
	if url := os.Getenv("ALLOT_URL"); url != "" {
		return client.Connect(url)
	}
	url, err := datadir.Default().ReadURL()
	if err != nil {
		return nil, err
	}
	return client.Connect(url)
}
