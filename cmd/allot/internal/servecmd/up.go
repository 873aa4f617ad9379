package servecmd

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/allotproject/allot/cmd/allot/internal/cli"
	"github.com/allotproject/allot/internal/cluster"
	"github.com/allotproject/allot/internal/controlplane"
	"github.com/allotproject/allot/internal/datadir"
	"github.com/allotproject/allot/internal/document"
	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/monitor"
)

func up() *cobra.Command {
	command := &cobra.Command{
		Use:   "up",
		Short: "Run a whole cluster in this process",
		Long: `Run NATS, every service and the agents in this process, on 127.0.0.1 unless --listen says otherwise.

It uses this machine's GPUs, or simulates two nodes if there is no NVIDIA driver. The data folder remembers the
configuration and the simulated nodes, so a later start needs neither flag.

With --demo, a new data folder on a machine without GPUs gets four nodes, a few teams and an inference service.
Any other cluster stays as it is, and only gets the demo's jobs. They are cancelled when it stops.

Ctrl-C gives each job its signal and its grace; the next start resumes them. A second Ctrl-C kills them at once.`,
		Example: `  allot up
  allot up --demo
  allot up --simulate-gpus 20x8 --config cluster.yaml --data ./data`,
		Args: cli.Args(),
	}
	flags := command.Flags()
	config := flags.String("config", "", "cluster file with the teams, and nodes to simulate")
	data := flags.String("data", string(datadir.Default()), "folder for all that the cluster keeps")
	natsPort := flags.Int("nats-port", 4222, "port for NATS; 0 picks a free one")
	httpPort := flags.Int("http-port", 8484, "port for HTTP; 0 picks a free one")
	shape := flags.String("simulate-gpus", "", "simulate `NODESxGPUS`, like 2x8")
	demo := flags.Bool("demo", false, "keep the cluster busy with harmless jobs, and print a link to the console")
	logs := addLogFlags(flags, "warn")
	flags.BoolVarP(&logs.verbose, "verbose", "v", false, "log what the services do, as --log-level info does")
	cache := addCacheFlags(command)
	network := addNetworkFlags(flags)
	command.RunE = func(command *cobra.Command, _ []string) error {
		if err := network.check(); err != nil {
			return err
		}
		dir, err := filepath.Abs(*data)
		if err != nil {
			return err
		}
		local := &localCluster{dir: datadir.Dir(dir), cache: cache, demo: *demo, logger: slog.Default()}
		if *config != "" {
			file, err := document.ReadFile[cluster.Config](*config)
			if err != nil {
				return err
			}
			local.config, local.simulated = &file, file.Nodes
		}
		if flags.Changed("simulate-gpus") {
			if local.simulated, err = cluster.ParseShape(*shape); err != nil {
				return cli.Usagef("--simulate-gpus: %w", err)
			}
		}
		local.network = network
		local.natsPort = port{network.host, "--nats-port", *natsPort, flags.Changed("nats-port")}
		local.httpPort = port{network.host, "--http-port", *httpPort, flags.Changed("http-port")}
		return local.run(command.Context())
	}
	return logs.around(command, "allot")
}

// expectAll keeps the process unready from the first request on, although its parts start one after another.
func (c *localCluster) expectAll(process *monitor.Process) {
	for _, s := range controlplane.Services {
		process.Expect(s.Name)
	}
	for _, setup := range c.nodes {
		process.Expect(event.Agent(setup.Name))
	}
}

type port struct {
	host   string
	flag   string
	number int
	chosen bool // by the user
}

// listen moves to a free port if the default is taken.
func (p port) listen() (net.Listener, error) {
	if p.number < 0 || p.number > 65535 {
		return nil, cli.Usagef("%s: got %d; want 0 to 65535", p.flag, p.number)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(p.host, strconv.Itoa(p.number)))
	if errors.Is(err, syscall.EADDRINUSE) && !p.chosen {
		return port{host: p.host, flag: p.flag, chosen: true}.listen()
	}
	if err != nil {
		return nil, fmt.Errorf("%w; choose another with --listen or %s", err, p.flag)
	}
	return listener, nil
}

// available is the number to give a server that opens its own listener. Left a choice, it prefers the last one used.
func (p port) available(last int) (int, error) {
	if last != 0 && (!p.chosen || p.number == 0) {
		if number, err := (port{host: p.host, number: last, chosen: true}).available(0); err == nil {
			return number, nil
		}
	}
	listener, err := p.listen()
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	if listener.Addr().(*net.TCPAddr).Port != p.number {
		return 0, nil
	}
	return p.number, nil
}
