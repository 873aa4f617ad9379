package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/allotproject/allot/pkg/client"
	"github.com/allotproject/allot/pkg/site/datadir"
	"github.com/allotproject/allot/pkg/wire/access"
)

// Call is one run of a command that talks to a cluster.
type Call struct {
	*client.Client
	Profile access.Profile
	Args    []string
	JSON    bool
}

// Remote makes command connect to the cluster and then run, and gives it the --json flag.
func Remote(command *cobra.Command, run func(context.Context, Call) error) *cobra.Command {
	asJSON := command.Flags().Bool("json", false, "print the result as JSON")
	command.RunE = func(command *cobra.Command, args []string) error {
		connection, profile, err := connect()
		if err != nil {
			return err
		}
		defer connection.Close()
		return run(command.Context(), Call{Client: connection, Profile: profile, Args: args, JSON: *asJSON})
	}
	return command
}

// Confirm ends a command that has changed something: with the result under --json, and else with a line on standard error.
func Confirm[T any](call Call, result T, done string) error {
	if call.JSON {
		return PrintJSON(os.Stdout, result)
	}
	fmt.Fprintln(os.Stderr, done)
	return nil
}

// LoginFile is where "allot login" saves a credential.
func LoginFile() (string, error) {
	dir, err := os.UserConfigDir()
	return filepath.Join(dir, "allot", "login"), err
}

// Profile is the first that there is of: the variables', the saved login, and that of the cluster in the default data folder.
func Profile() (access.Profile, error) {
	if profile, err := access.FromEnvironment(); err != nil || profile.URL != "" {
		return profile, err
	}
	if file, err := LoginFile(); err == nil {
		if profile, err := access.ReadProfile(file); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			return profile, err
		}
	}
	return datadir.Default().ReadProfile()
}

func connect() (*client.Client, access.Profile, error) {
	profile, err := Profile()
	if err != nil {
		return nil, profile, err
	}
	if holder := access.HolderOf(profile.Login()); holder.Node != "" || holder.Service != "" {
		return nil, profile, fmt.Errorf(`this is the credential of %s, which is only for "allot serve"`, holder)
	}
	connection, err := client.Connect(profile.URL, profile.Trust, nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
		if err != nil {
			fmt.Fprintln(os.Stderr, "Lost the connection to the cluster; waiting for it to come back.")
		}
	}))
	return connection, profile, err
}
