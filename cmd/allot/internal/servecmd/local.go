package servecmd

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/allotproject/allot/internal/access"
	"github.com/allotproject/allot/internal/cluster"
	"github.com/allotproject/allot/internal/controlplane"
	"github.com/allotproject/allot/internal/datadir"
	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/eventlog"
	"github.com/allotproject/allot/internal/issuer"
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
	network            *network
	cache              *cacheFlags
	demo               bool
	logger             *slog.Logger

	settings *datadir.Settings
	nodes    []node.Setup
	origin   string // of the nodes
	server   *natsd.Server
	key      issuer.Key
	site     site
	admin    *client.Client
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
	c.site = c.network.site(health, c.network.host)
	if err := c.prepare(); err != nil {
		return err
	}
	defer c.server.Stop()
	inside := access.Profile{URL: c.server.URL(c.settings.Account(access.AllServices))}
	env, err := connect(ctx, inside, c.logger, c.network.trustOwn, nats.InProcessServer(c.server))
	if err != nil {
		return err
	}
	defer env.Log.Conn().Close()
	env.Data, env.URL = c.dir.Path(), c.site.url
	if c.admin, err = client.Connect(c.server.URL(c.settings.Account(cluster.Admin)), nats.InProcessServer(c.server)); err != nil {
		return err
	}
	defer c.admin.Close()

	c.expectAll(env.Monitor)
	group, ctx := errgroup.WithContext(ctx)
	for _, s := range controlplane.Services {
		env := env
		if s.Name == event.Admission { // in one process, one issuer is as good as many
			env.Tasks = []runner.Task{c.key.Task(inside)}
		}
		group.Go(func() error { return s.Run(ctx, env) })
	}
	group.Go(func() error { return serveHTTP(ctx, c.site, env) })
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

// prepare settles the nodes, and starts NATS for the services and the administrator.
func (c *localCluster) prepare() (err error) {
	if c.settings, err = c.dir.Settings(); err != nil {
		return err
	}
	if len(c.simulated) == 0 {
		c.simulated = c.settings.Simulated
	}
	if c.nodes, c.origin, err = localNodes(c.dir, c.simulated); err != nil {
		return err
	}
	for i := range c.nodes {
		if err := c.cache.equip(&c.nodes[i], len(c.nodes)); err != nil {
			return err
		}
	}
	port, err := c.natsPort.available(c.settings.Port)
	if err != nil {
		return err
	}
	c.server, c.key, err = c.network.startNATS(c.dir, port, c.settings, c.logger)
	return err
}

// runAgents returns once all have left.
func (c *localCluster) runAgents(ctx context.Context, env runner.Env, leave, hurry <-chan struct{}) error {
	if err := c.offerDemoCluster(ctx); err != nil {
		return err
	}
	c.printNodes()
	if err := c.configure(ctx); err != nil {
		return err
	}
	if err := c.retireNodes(ctx, env, hurry); err != nil {
		return err
	}
	agents, ctx := errgroup.WithContext(ctx)
	serving, cancel := context.WithCancel(ctx)
	defer cancel()
	for _, setup := range c.nodes {
		setup.Site, setup.Leave, setup.Hurry = personalSite(c.dir), leave, hurry
		agents.Go(func() error {
			defer cancel()
			return agent.Run(ctx, env, setup)
		})
	}
	ready := make(chan struct{})
	if c.demo {
		agents.Go(func() error { return c.runDemo(serving, env.Log.Conn(), ready, leave) })
	}
	agents.Go(func() error {
		if err := c.serveUsers(serving, env, ready); serving.Err() == nil {
			return err
		}
		return nil
	})
	return agents.Wait()
}

func (c *localCluster) configure(ctx context.Context) error {
	if c.config == nil {
		return nil
	}
	body, err := json.Marshal(c.config)
	if err == nil {
		err = c.admin.Configure(ctx, body)
	}
	if err != nil {
		return fmt.Errorf("applying the configuration: %w", err)
	}
	return nil
}

// retireNodes requeues the jobs of nodes that an earlier start ran and this one does not, and remembers this one's.
func (c *localCluster) retireNodes(ctx context.Context, env runner.Env, hurry <-chan struct{}) error {
	var names []string
	for _, setup := range c.nodes {
		names = append(names, setup.Name)
	}
	leave := make(chan struct{})
	close(leave)
	var retiring errgroup.Group
	for _, name := range c.settings.Nodes {
		if !slices.Contains(names, name) {
			retiring.Go(func() error {
				return agent.Run(ctx, env, node.Setup{Name: name, Dir: c.dir.Path("nodes", name), Leave: leave, Hurry: hurry})
			})
		}
	}
	if err := cmp.Or(retiring.Wait(), ctx.Err()); err != nil {
		return err
	}
	c.settings.Simulated, c.settings.Nodes, c.settings.Port = c.simulated, names, c.server.Port()
	return c.dir.Save(c.settings)
}

// serveUsers waits until every node takes work, and then lets users in.
func (c *localCluster) serveUsers(ctx context.Context, env runner.Env, ready chan<- struct{}) error {
	var backoff eventlog.Backoff
	for !c.ready(ctx) {
		if err := backoff.Wait(ctx); err != nil {
			return err
		}
	}
	return c.keepUsers(ctx, env, func() error {
		c.printWelcome(ctx)
		close(ready)
		return nil
	})
}

func (c *localCluster) ready(ctx context.Context) bool {
	known, err := c.admin.Nodes(ctx)
	return err == nil && !slices.ContainsFunc(c.nodes, func(setup node.Setup) bool {
		return !slices.ContainsFunc(known, func(n api.Node) bool { return n.Name == setup.Name && n.State == api.NodeReady })
	})
}
