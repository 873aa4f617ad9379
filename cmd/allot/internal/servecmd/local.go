package servecmd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/allotproject/allot/internal/cluster"
	"github.com/allotproject/allot/internal/controlplane"
	"github.com/allotproject/allot/internal/datadir"
	"github.com/allotproject/allot/internal/eventlog"
	"github.com/allotproject/allot/internal/natsd"
	"github.com/allotproject/allot/internal/node"
	"github.com/allotproject/allot/internal/runner"
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/client"
	"github.com/allotproject/allot/services/agent"
)

// localCluster wires everything together for "allot up".
type localCluster struct {
	dir                datadir.Dir
	config             *cluster.Config // nil keeps the one in the log
	simulated          []cluster.Node
	natsPort, httpPort port
	demo               bool
	logger             *slog.Logger

	nodes  []node.Setup
	server *natsd.Server
	admin  *client.Client
}

func (c *localCluster) run(ctx context.Context) error {
	ctx, abort := context.WithCancel(ctx)
	defer abort()
	leave, hurry := watchInterrupts(abort)
	unlock, err := c.dir.Lock()
	if err != nil {
		return err
	}
	defer unlock()
	health, err := c.httpPort.listen()
	if err != nil {
		return err
	}
	defer health.Close()
	if err := c.prepare(); err != nil {
		return err
	}
	defer c.server.Stop()
	env, err := connect(ctx, c.server.URL(natsd.ServicesUser), c.logger, nats.InProcessServer(c.server))
	if err != nil {
		return err
	}
	defer env.Log.Conn().Close()
	if c.admin, err = client.Connect(c.server.URL(cluster.Admin)); err != nil {
		return err
	}
	defer c.admin.Close()

	group, ctx := errgroup.WithContext(ctx)
	for _, s := range controlplane.Services {
		group.Go(func() error { return s.Run(ctx, env) })
	}
	group.Go(func() error { return serveHealth(ctx, health, env) })
	group.Go(func() error {
		err := c.runAgents(ctx, env, leave, hurry)
		if err == nil {
			fmt.Fprintln(os.Stderr, "Stopped. The next start resumes unfinished jobs.")
			abort()
		}
		return err
	})
	if err := group.Wait(); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// prepare settles the nodes and passwords, and starts NATS.
func (c *localCluster) prepare() error {
	settings, err := c.dir.Settings()
	if err != nil {
		return err
	}
	if len(c.simulated) > 0 {
		settings.Simulated = c.simulated
	}
	var origin string
	if c.nodes, origin, err = localNodes(c.dir, settings.Simulated); err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, origin)
	passwords := map[string]string{}
	for _, user := range []string{cluster.Admin, natsd.ServicesUser} {
		passwords[user] = settings.Password(user)
	}
	port, err := c.natsPort.available()
	if err != nil {
		return err
	}
	if err := c.dir.Save(settings); err != nil {
		return err
	}
	c.server, err = natsd.Start(c.dir.Path("nats"), port, passwords, c.logger)
	return err
}

// runAgents returns once all have left.
func (c *localCluster) runAgents(ctx context.Context, env runner.Env, leave, hurry <-chan struct{}) error {
	if err := c.configure(ctx); err != nil {
		return err
	}
	starting, cancel := context.WithCancel(ctx)
	agents, ctx := errgroup.WithContext(ctx)
	for _, setup := range c.nodes {
		setup.Leave, setup.Hurry = leave, hurry
		agents.Go(func() error {
			defer cancel()
			return agent.Run(ctx, env, setup)
		})
	}
	agents.Go(func() error {
		if err := c.announce(starting); starting.Err() == nil {
			return err
		}
		return nil
	})
	defer cancel()
	return agents.Wait()
}

func (c *localCluster) configure(ctx context.Context) error {
	if c.config == nil {
		return nil
	}
	body, err := json.Marshal(c.config)
	if err == nil {
		_, err = c.admin.Request(ctx, api.ConfigSubject(cluster.Admin), body)
	}
	if err != nil {
		return fmt.Errorf("applying the configuration: %w", err)
	}
	return nil
}

// announce waits until every node takes work, and then lets users in.
func (c *localCluster) announce(ctx context.Context) error {
	var backoff eventlog.Backoff
	for !c.ready(ctx) {
		if err := backoff.Wait(ctx); err != nil {
			return err
		}
	}
	for _, user := range []string{natsd.ServicesUser, cluster.Admin} {
		if err := c.dir.WriteURL(user, c.server.URL(user)); err != nil {
			return err
		}
	}
	c.printWelcome()
	if c.demo {
		return submitDemo(ctx, c.admin, c.config)
	}
	return nil
}

func (c *localCluster) ready(ctx context.Context) bool {
	known, err := c.admin.Nodes(ctx)
	return err == nil && !slices.ContainsFunc(c.nodes, func(setup node.Setup) bool {
		return !slices.ContainsFunc(known, func(n api.Node) bool { return n.Name == setup.Name && n.State == api.NodeReady })
	})
}

// watchInterrupts closes leave at the first signal and hurry at the second. The third gives up on a clean end.
func watchInterrupts(abort func()) (leave, hurry chan struct{}) {
	leave, hurry = make(chan struct{}), make(chan struct{})
	signals := make(chan os.Signal, 3)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // Ctrl-C also ends whatever reads our output
	go func() {
		<-signals
		fmt.Fprintln(os.Stderr, "\nStopping jobs gracefully. Press Ctrl-C again to kill them.")
		close(leave)
		<-signals
		close(hurry)
		<-signals
		abort()
	}()
	return leave, hurry
}
