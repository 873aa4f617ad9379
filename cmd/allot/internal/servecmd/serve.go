package servecmd

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/allotproject/allot/cmd/allot/internal/cli"
	"github.com/allotproject/allot/internal/controlplane"
	"github.com/allotproject/allot/internal/datadir"
	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/query"
	"github.com/allotproject/allot/internal/runner"
)

func serve() *cobra.Command {
	command := cli.Parent(&cobra.Command{
		Use:   "serve NAME",
		Short: "Run one service against an outside NATS",
		Long: `Run one service against the NATS server at ALLOT_URL, which needs JetStream and "sync_interval: always".

Services may start in any order. Of two copies, one decides, and the other takes over within 5 s.`,
		Example: `  export ALLOT_URL=nats://_services:PASSWORD@127.0.0.1:4222
  allot serve solver
  allot serve agent --node n0 --simulate-gpus 8`,
	})
	health := command.PersistentFlags().String("http", "", "serve /healthz, /readyz and /metrics, and the gateway's routes, on this `ADDRESS`, like 127.0.0.1:8485")
	logs := addLogFlags(command.PersistentFlags(), "info")
	for _, s := range controlplane.Services {
		command.AddCommand(logs.around(serveService(s, health), "allot-"+string(s.Name)))
	}
	command.AddCommand(logs.around(serveAgent(health), "allot-agent"))
	return command
}

func serveService(s controlplane.Service, health *string) *cobra.Command {
	command := &cobra.Command{Use: string(s.Name), Short: s.Does, Args: cli.Args(), Example: "  allot serve " + string(s.Name)}
	var data, public string
	if s.Name == event.Chargeback || s.Name == query.Gateway {
		command.Flags().StringVar(&data, "data", string(datadir.Default()), "folder for its database, which is rebuilt if it is lost")
	}
	if s.Name == query.Gateway {
		command.Flags().StringVar(&public, "http-url", "", "the `URL` at which people reach the console, if not that of --http")
	}
	command.RunE = func(command *cobra.Command, _ []string) error {
		if parsed, err := url.Parse(public); public != "" && (err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https") {
			return cli.Usagef("--http-url: got %q; want a URL like https://allot.example", public)
		}
		return runAlone(command.Context(), *health, func(ctx context.Context, env runner.Env) error {
			env.Data, env.URL = data, cmp.Or(strings.TrimSuffix(public, "/"), env.URL)
			env.Contested = s.Name != query.Gateway // of which every copy answers
			return s.Run(ctx, env)
		})
	}
	return command
}

func runAlone(ctx context.Context, healthAddress string, run func(context.Context, runner.Env) error) error {
	server := os.Getenv("ALLOT_URL")
	if server == "" {
		return cli.Usagef("ALLOT_URL is not set; set it to the NATS server, like nats://USER:PASSWORD@HOST:4222")
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	env, err := connect(ctx, server, slog.Default())
	if ctx.Err() != nil {
		return nil
	}
	if err != nil {
		return fmt.Errorf("connecting to ALLOT_URL: %w", err)
	}
	defer env.Log.Conn().Close()

	group, ctx := errgroup.WithContext(ctx)
	if healthAddress != "" {
		listener, err := net.Listen("tcp", healthAddress)
		if err != nil {
			return err
		}
		env.URL = urlOf(listener)
		group.Go(func() error { return serveHTTP(ctx, listener, env) })
	}
	group.Go(func() error { return run(ctx, env) })
	return group.Wait()
}
