// Package servecmd has the commands that run allot itself: one service, or all of them in one process.
package servecmd

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/allotproject/allot/cmd/allot/internal/cli"
	"github.com/allotproject/allot/internal/access"
	"github.com/allotproject/allot/internal/eventlog"
	"github.com/allotproject/allot/internal/monitor"
	"github.com/allotproject/allot/internal/runner"
	"github.com/allotproject/allot/internal/supervisor"
	"github.com/allotproject/allot/internal/tracing"
	"github.com/allotproject/allot/internal/tracing/export"
	"github.com/allotproject/allot/pkg/api"
)

// Commands lists them.
func Commands() []*cobra.Command {
	return []*cobra.Command{up(), serve(), probe(), demoReplica(), {
		Use: supervisor.Command, Hidden: true, Args: cli.Args(),
		RunE: func(*cobra.Command, []string) error { return supervisor.Main() },
	}}
}

// connect waits for the server if it is not up yet, and from then on never gives up on it.
func connect(ctx context.Context, profile access.Profile, logger *slog.Logger, options ...nats.Option) (runner.Env, error) {
	login, open := cmp.Or(profile.Login(), access.AllServices), eventlog.Open
	if access.HolderOf(login).Node != "" {
		open = eventlog.Join
	}
	options = append(options, profile.Trust,
		nats.Name("allot"), nats.MaxReconnects(-1), nats.ReconnectWait(250*time.Millisecond), nats.IgnoreAuthErrorAbort(),
		nats.PingInterval(5*time.Second), nats.CustomInboxPrefix(api.InboxPrefix(login)),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { logger.Warn("NATS reports", "error", err) }),
	)
	var backoff eventlog.Backoff
	for tries := 0; ; tries++ {
		conn, err := nats.Connect(profile.URL, options...)
		if err == nil {
			log, err := open(ctx, conn, logger)
			if err != nil {
				conn.Close()
				return runner.Env{}, err
			}
			return runner.Env{Log: log, Logger: logger, HTTP: http.NewServeMux(), Monitor: monitor.New(log), Tracer: export.Tracer()}, nil
		}
		if _, unreachable := errors.AsType[*net.OpError](err); !unreachable && !errors.Is(err, nats.ErrNoServers) {
			return runner.Env{}, access.Explain(err)
		}
		if tries%30 == 0 {
			logger.Warn("waiting for NATS", "error", access.Explain(err))
		}
		if err := backoff.Wait(ctx); err != nil {
			return runner.Env{}, err
		}
	}
}

// serveHTTP answers the services' routes, and the monitor's.
func serveHTTP(ctx context.Context, listener site, env runner.Env) error {
	env.Monitor.Route(env.HTTP)
	server := &http.Server{Handler: listener.guard(tracing.Handler(env.HTTP)), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
