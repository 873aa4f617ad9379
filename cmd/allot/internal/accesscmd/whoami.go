package accesscmd

import (
	"cmp"
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/allotproject/allot/cmd/allot/internal/cli"
	"github.com/allotproject/allot/pkg/api"
)

func whoami() *cobra.Command {
	return cli.Remote(&cobra.Command{
		Use: "whoami", Short: "Say who you are to the cluster, and what you may do", Example: "  allot whoami", Args: cli.Args(),
	}, func(ctx context.Context, call cli.Call) error {
		session, err := call.Session(ctx)
		if err != nil {
			return err
		}
		if call.JSON {
			return cli.PrintJSON(os.Stdout, session)
		}
		server, err := call.Profile.As("")
		if err != nil {
			return err
		}
		return cli.PrintTable(os.Stdout, [][]string{
			{"user", session.User}, {"role", role(session)}, {"teams", cmp.Or(strings.Join(session.Teams, ", "), "none")}, {"server", server},
		})
	})
}

func role(session api.Session) string {
	switch {
	case session.Admin:
		return "administrator"
	case session.Finance:
		return "finance"
	case len(session.Leads) > 0:
		return "lead of " + strings.Join(session.Leads, ", ")
	}
	return "user"
}
