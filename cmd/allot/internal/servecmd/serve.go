package servecmd

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/allotproject/allot/cmd/allot/internal/cli"
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/runner"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/site/datadir"
	"github.com/allotproject/allot/pkg/wire/access"
	"github.com/allotproject/allot/services"
)

func serve() *cobra.Command {
	command := cli.Parent(&cobra.Command{
		Use:   "serve NAME",
		Short: "Run one service against an outside NATS",
		Long: `Run one service against the NATS server at ALLOT_URL, which needs JetStream and "sync_interval: always".

Services may start in any order. Of two copies, one decides, and the other takes over within 5 s.`,
		Example: `  export ALLOT_URL=nats://_services:PASSWORD@127.0.0.1:4222
  allot serve solver
  allot serve gateway --credential cluster/gateway/env --http :8484 --tls-cert cert.pem --tls-key key.pem
  allot serve agent --node n0 --simulate-gpus 8`,
	})
	alone := &standalone{}
	alone.addFlags(command.PersistentFlags())
	command.PersistentFlags().StringVar(&alone.http, "http", "", "serve /healthz, /readyz and /metrics, and the gateway's routes, on this `ADDRESS`, like 127.0.0.1:8485")
	logs := addLogFlags(command.PersistentFlags(), "info")
	for _, s := range services.Services {
		command.AddCommand(logs.around(serveService(s, alone), "allot-"+string(s.Name)))
	}
	command.AddCommand(logs.around(serveAgent(alone), "allot-agent"))
	return command
}

func serveService(s services.Service, alone *standalone) *cobra.Command {
	command := &cobra.Command{Use: string(s.Name), Short: s.Does, Args: cli.Args(), Example: "  allot serve " + string(s.Name)}
	var data, public string
	if s.Name == event.Chargeback || s.Name == access.Gateway {
		command.Flags().StringVar(&data, "data", string(datadir.Default()), "folder for its database, which is rebuilt if it is lost")
	}
	if s.Name == access.Gateway {
		command.Flags().StringVar(&public, "http-url", "", "the `URL` at which people reach the console, if not that of --http")
	}
	command.RunE = func(command *cobra.Command, _ []string) error {
		if public != "" && !isWebURL(public) {
			return cli.Usagef("--http-url: got %q; want a URL like https://allot.example", public)
		}
		if err := alone.read(); err != nil {
			return err
		}
		tasks, err := alone.tasks()
		if err = cmp.Or(err, alone.checkHolder(api.Holder{Service: string(s.Name)})); err != nil {
			return err
		}
		alone.api = s.Name == access.Gateway
		return alone.run(command.Context(), func(ctx context.Context, env runner.Env) error {
			env.Tasks = tasks
			env.Data, env.URL = data, cmp.Or(strings.TrimSuffix(public, "/"), env.URL)
			env.Contested = s.Name != access.Gateway // of which every copy answers
			return s.Run(ctx, env)
		})
	}
	return command
}
