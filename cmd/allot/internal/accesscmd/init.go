package accesscmd

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/allotproject/allot/cmd/allot/internal/cli"
	"github.com/allotproject/allot/pkg/site/deployment"
)

// Init is the command that prepares an outside NATS.
func Init() *cobra.Command {
	command := &cobra.Command{
		Use:   "init FOLDER",
		Short: "Generate the configuration and secrets for an outside NATS",
		Long: `Generate the configuration of an outside NATS, and a folder with the credential of each service and of admin.

A server beyond loopback gets TLS, with a certificate from an authority of the folder's own.

It is safe to run again: the folder keeps its secrets, and remembers each flag until it is given anew. Do so after
an upgrade, since a release may give a service new subjects. It prints the files that changed.
` + reloading,
		Example: `  allot init ./cluster
  allot init ./cluster --server a.example,b.example,c.example --gateway allot.example \
      --nats-dir /etc/allot/nats --store-dir /var/lib/nats
  allot init /secrets --server nats --insecure --store-dir /data --node n0,n1`,
		Args: cli.Args("the folder"),
	}
	var given deployment.Plan
	flags := command.Flags()
	flags.StringSliceVar(&given.Servers, "server", nil, "the `HOST[:PORT]` of each NATS server: one, or three for a cluster (default 127.0.0.1)")
	flags.StringSliceVar(&given.Gateways, "gateway", nil, "make a certificate for the console at this `HOST`")
	flags.StringSliceVar(&given.Nodes, "node", nil, "give the node of this `NAME` a fixed password, in place of a join token")
	flags.BoolVar(&given.Insecure, "insecure", false, "do without TLS beyond loopback, so that passwords cross the network in the clear")
	flags.BoolVar(&given.TLS, "tls", false, "use TLS even on loopback")
	flags.StringVar(&given.NATSDir, "nats-dir", "", "the `PATH` at which the servers will find FOLDER/nats (default where it is)")
	flags.StringVar(&given.StoreDir, "store-dir", "", "the `PATH` at which the servers keep the log (default FOLDER/data)")
	moved := flags.Bool("log-moved", false, "in an upgrade from format 1 or 2, confirm that the log has been moved to its new NATS account")
	command.RunE = func(_ *cobra.Command, args []string) error {
		folder, err := deployment.Open(args[0])
		if err != nil {
			return err
		}
		amend(&folder.Plan, given, flags)
		folder.LogMoved = folder.LogMoved || *moved
		if err := folder.Plan.Check(); err != nil {
			return cli.Usagef("%w", err)
		}
		changed, err := folder.Write()
		for _, name := range changed {
			fmt.Println(folder.Path(name))
		}
		if err == nil {
			printNext(folder, len(changed) > 0)
		}
		return err
	}
	return command
}

func amend(plan *deployment.Plan, given deployment.Plan, flags *pflag.FlagSet) {
	take(flags, "server", &plan.Servers, given.Servers)
	take(flags, "gateway", &plan.Gateways, given.Gateways)
	take(flags, "node", &plan.Nodes, given.Nodes)
	take(flags, "insecure", &plan.Insecure, given.Insecure)
	take(flags, "tls", &plan.TLS, given.TLS)
	take(flags, "nats-dir", &plan.NATSDir, given.NATSDir)
	take(flags, "store-dir", &plan.StoreDir, given.StoreDir)
}

func take[T any](flags *pflag.FlagSet, name string, setting *T, given T) {
	if flags.Changed(name) {
		*setting = given
	}
}

// NATS reports a refused reload only in its own log, and then keeps the whole of its old configuration.
const reloading = "If NATS is running, have it reload. After a change of --server, --node or --store-dir, restart it instead."

func printNext(folder *deployment.Folder, changed bool) {
	if !changed {
		fmt.Fprintln(os.Stderr, "Nothing has changed.")
		return
	}
	fmt.Fprint(os.Stderr, "\n"+reloading+"\nOtherwise start it, start each service with its own folder, and sign in:\n\n")
	for _, name := range folder.Configs() {
		fmt.Fprintln(os.Stderr, "  nats-server --config", folder.Path(name))
	}
	fmt.Fprintf(os.Stderr, "  allot serve NAME --credential %s\n  allot login --credential %s\n  allot config apply %s\n",
		folder.Path("NAME", "env"), folder.Path("admin", "env"), folder.Path("admin", "cluster.yaml"))
}
