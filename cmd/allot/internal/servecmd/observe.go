package servecmd

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/allotproject/allot/cmd/allot/internal/cli"
	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/log/runner"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/services/agent/gpu"
	"github.com/allotproject/allot/services/agent/gpu/dcgm"
	"github.com/allotproject/allot/services/agent/node"
)

// observer stands in for the agent on a node that another scheduler runs. It never writes to the log or reads an
// allocation, so no job can reach it.
type observer struct {
	wanted   bool
	interval time.Duration

	setup    node.Setup
	tallies  []gpu.Tally
	sampled  time.Time
	exporter dcgm.Exporter
	feed     *eventlog.TelemetryFeed // nil without a server
}

func addObserveFlags(command *cobra.Command) *observer {
	o := &observer{}
	command.Flags().BoolVar(&o.wanted, "observe-only", false, "run nothing and offer nothing, but report idle GPUs; needs no server")
	command.Flags().DurationVar(&o.interval, "report-interval", 10*time.Minute, "how often --observe-only reports")
	for _, other := range []string{"simulate-gpus", "no-gpus", "health", "gpu-check", "mig-on-demand"} {
		command.MarkFlagsMutuallyExclusive("observe-only", other)
	}
	return o
}

func (o *observer) run(ctx context.Context, alone *standalone, setup node.Setup) error {
	if err := positive("--report-interval", o.interval); err != nil {
		return err
	}
	o.setup = setup
	for _, device := range setup.Inventory.Devices {
		o.tallies = append(o.tallies, gpu.Tally{Device: device})
	}
	if alone.profile.URL == "" {
		ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		defer stop()
		return o.watch(ctx)
	}
	return alone.run(ctx, func(ctx context.Context, env runner.Env) error {
		env.Monitor.Expect(event.Agent(setup.Name)).Started()
		o.feed = env.Log.NewTelemetryFeed()
		return o.watch(ctx)
	})
}

// watch reports at the start, at each interval, and at the end.
func (o *observer) watch(ctx context.Context) error {
	go o.exporter.Follow(ctx, o.setup.Watch.Exporter, o.setup.Watch.Interval, slog.Default())
	o.sampled = time.Now()
	o.sample()
	samples, reports := time.Tick(o.setup.Watch.Interval), time.Tick(o.interval)
	err := o.report()
	for err == nil {
		select {
		case <-samples:
			o.sample()
		case <-reports:
			err = o.report()
		case <-ctx.Done():
			return o.report()
		}
	}
	return err
}

func (o *observer) sample() {
	s := &o.setup
	sample, now := o.exporter.Page().Over(s.Driver.Sample(s.Cards)), time.Now()
	for i, tally := range o.tallies {
		o.tallies[i].Add(sample[tally.UUID], now.Sub(o.sampled), s.Watch.Ignored)
	}
	o.sampled = now
	if o.feed != nil {
		o.feed.Offer(eventlog.Telemetry{Node: s.Name, Time: now.UTC(), GPUs: sample.Usage(s.Inventory.Devices), Observed: &s.Inventory})
	}
}

func (o *observer) report() error {
	rows := [][]string{{"GPU", "NOW", "FOR", "HELD IDLE", "VACANT", "HELD BY"}}
	total := map[gpu.Activity]float64{}
	for _, t := range o.tallies {
		rows = append(rows, []string{t.UUID, string(t.Activity), seconds(t.For), seconds(t.Spent[gpu.Held]), seconds(t.Spent[gpu.Vacant]), t.Occupant})
		for activity, spent := range t.Spent {
			total[activity] += spent.Hours()
		}
	}
	fmt.Printf("%s at %s\n", o.setup.Name, cli.Time(o.sampled))
	tableErr := cli.PrintTable(os.Stdout, rows)
	_, err := fmt.Printf("GPU-hours so far: %.2f held but idle, %.2f vacant, %.2f busy, %.2f unknown.\n\n",
		total[gpu.Held], total[gpu.Vacant], total[gpu.Busy], total[gpu.Unmeasured])
	return cmp.Or(tableErr, err)
}

func seconds(d time.Duration) string { return d.Round(time.Second).String() }
