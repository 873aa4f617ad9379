// Package servecmd has the commands that run allot itself: one service, or all of them in one process.
package servecmd

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/allotproject/allot/cmd/allot/internal/cli"
	"github.com/allotproject/allot/internal/eventlog"
	"github.com/allotproject/allot/internal/monitor"
	"github.com/allotproject/allot/internal/natsd"
	"github.com/allotproject/allot/internal/runner"
	"github.com/allotproject/allot/internal/supervisor"
	"github.com/allotproject/allot/internal/tracing"
	"github.com/allotproject/allot/internal/tracing/export"
	"github.com/allotproject/allot/pkg/api"
)

// Commands lists them.
func Commands() []*cobra.Command {
	return []*cobra.Command{up(), serve(), demoReplica(), {
		Use: supervisor.Command + " FOLDER", Hidden: true, Args: cli.Args("the attempt's folder"),
		RunE: func(_ *cobra.Command, args []string) error { return supervisor.Main(supervisor.Folder(args[0])) },
	}}
}

// connect waits for the server if it is not up yet, and from then on never gives up on it.
func connect(ctx context.Context, url string, logger *slog.Logger, options ...nats.Option) (runner.Env, error) {
	options = append(options,
		nats.Name("allot"), nats.MaxReconnects(-1), nats.ReconnectWait(250*time.Millisecond), nats.IgnoreAuthErrorAbort(),
		nats.PingInterval(5*time.Second), nats.CustomInboxPrefix(api.InboxPrefix(natsd.ServicesUser)),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { logger.Warn("NATS reports", "error", err) }),
	)
	var backoff eventlog.Backoff
	for tries := 0; ; tries++ {
		conn, err := nats.Connect(url, options...)
		if err == nil {
			log, err := eventlog.Open(ctx, conn, logger)
			if err != nil {
				conn.Close()
				return runner.Env{}, err
			}
			return runner.Env{Log: log, Logger: logger, HTTP: http.NewServeMux(), Monitor: monitor.New(log), Tracer: export.Tracer()}, nil
		}
		if _, unreachable := errors.AsType[*net.OpError](err); !unreachable && !errors.Is(err, nats.ErrNoServers) {
			return runner.Env{}, err
		}
		if tries%30 == 0 {
			logger.Warn("waiting for NATS", "error", err)
		}
		if err := backoff.Wait(ctx); err != nil {
			return runner.Env{}, err
		}
	}
}

// serveHTTP answers the services' routes, and the monitor's.
func serveHTTP(ctx context.Context, listener net.Listener, env runner.Env) error {
	env.Monitor.Route(env.HTTP)
	server := &http.Server{Handler: tracing.Handler(env.HTTP), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// urlOf takes loopback for a listener on every address.
func urlOf(listener net.Listener) string {
	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + address.String()
}
