package main

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/prometheus/procfs"
	"golang.org/x/sync/errgroup"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/desk"
	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/services/agent/gpu"
	"github.com/allotproject/allot/services/agent/node"
)

// idle measures the process that has NATS and all services, over half a minute.
func (b *bench) idle() error {
	r, err := b.up("1x8")
	if err != nil {
		return err
	}
	defer r.stop()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	agents, ctx := errgroup.WithContext(ctx)
	for i := range 512 {
		if err := standIn(ctx, agents, r.services, fmt.Sprint("idle", i)); err != nil {
			return err
		}
	}
	const settle, span = 10 * time.Second, 30 * time.Second
	time.Sleep(settle)
	before, _, _ := r.usage()
	time.Sleep(span)
	after, memory, err := r.usage()
	if ctx.Err() != nil {
		return agents.Wait()
	}
	cores := (after - before) / span.Seconds()
	b.report("512 idle agents with telemetry", fmt.Sprintf("%.2f of a core, %d MB", cores, memory), "under 0.25 of a core and 500 MB", cores < 0.25 && memory < 500)
	return err
}

// standIn does on the wire what an idle agent does. Its figures change with every sample, which is the worst case.
func standIn(ctx context.Context, tasks *errgroup.Group, url, name string) error {
	conn, err := nats.Connect(url, nats.PingInterval(5*time.Second))
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, conn.Close)
	log, err := eventlog.Open(ctx, conn, slog.Default())
	if err != nil {
		return err
	}
	devices := gpu.MakeUp(name, cluster.Node{GPUs: 8}).Devices()
	registered := &event.NodeRegistered{OnNode: event.OnNode{Node: name}, Inventory: event.Inventory{Address: name, Devices: devices}}
	event.Stamp(registered, event.Agent(name), time.Now())
	tasks.Go(func() error { return log.Beat(ctx, name) })
	tasks.Go(func() error {
		return desk.Follow(ctx, desk.Client{Conn: conn, Node: name}, log, event.AllocationTopic(name), func(*event.Allocation) {})
	})
	tasks.Go(func() error {
		for feed, tick := log.NewTelemetryFeed(), time.Tick(node.DefaultSampleInterval); ctx.Err() == nil; <-tick {
			t := eventlog.Telemetry{Node: name, Time: time.Now(), GPUs: map[string]api.GPUUsage{}}
			for _, device := range devices {
				t.GPUs[device.UUID] = api.GPUUsage{Utilization: new(rand.IntN(3)), MemoryUtilization: new(0), MemoryUsedMiB: new(4), PowerWatts: new(70), PowerLimitWatts: new(700)}
			}
			feed.Offer(t)
		}
		return nil
	})
	_, err = log.Append(ctx, eventlog.Fence{Writer: event.Agent(name)}, []event.Event{registered})
	return err
}

// usage is the CPU time that the cluster has taken, and its resident memory in MB.
func (r *running) usage() (seconds float64, memory int, err error) {
	process, err := procfs.NewProc(r.process.Process.Pid)
	if err != nil {
		return 0, 0, err
	}
	stat, err := process.Stat()
	return stat.CPUTime(), stat.ResidentMemory() / 1e6, err
}
