package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/allotproject/allot/lab/sim"
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/site/datadir"
)

const events = 1_000_000

// restart starts a cluster on a log that no service has seen, and then again.
func (b *bench) restart() error {
	jobs, size, err := b.fillLog()
	if err != nil {
		return err
	}
	first, err := b.up("1x8")
	if err != nil {
		return err
	}
	time.Sleep(3 * time.Second) // for the snapshots
	err = b.reportReplays(first)
	if first.stop(); err != nil {
		return err
	}
	second, err := b.up("1x8")
	if err != nil {
		return err
	}
	defer second.stop()
	_, memory, err := second.usage()
	b.report(fmt.Sprintf("Restart after those events (%d jobs, %d bytes each), from snapshots", jobs, size/uint64(jobs)),
		fmt.Sprintf("%.2f s, in %d MB", second.took.Seconds(), memory), "under 2 s", second.took < 2*time.Second)
	return err
}

// reportReplays takes a cluster that has started from nothing. It also starts the two services with most to fold, alone.
func (b *bench) reportReplays(all *running) error {
	bare, err := bareReplay(all.services)
	if err != nil {
		return err
	}
	report := func(who string, took time.Duration) {
		rate := events / took.Seconds()
		b.report("Events replayed a second from nothing, of a million: "+who, share(rate, bare), "a third of bare replay's rate", rate >= bare/3)
	}
	for _, name := range []string{"gateway", "chargeback"} {
		alone, err := b.serve(name)
		if err != nil {
			return err
		}
		alone.stop()
		report(name, alone.took)
	}
	report("all seven services at once", all.took)
	return nil
}

// fillLog stores what a simulated cluster of 128 GPUs logs. It does not sync, which would only make it take longer.
func (b *bench) fillLog() (jobs api.JobID, size uint64, err error) {
	s, err := server.NewServer(&server.Options{ServerName: "allot", DontListen: true, NoSigs: true, JetStream: true, StoreDir: datadir.Dir(b.dir).Path("nats")})
	if err != nil {
		return 0, 0, err
	}
	s.Start()
	defer s.WaitForShutdown()
	defer s.Shutdown()
	conn, err := nats.Connect("", nats.InProcessServer(s))
	if err != nil {
		return 0, 0, err
	}
	defer conn.Close()
	ctx := context.Background()
	if _, err := eventlog.Open(ctx, conn, slog.Default()); err != nil {
		return 0, 0, err
	}
	js, _ := jetstream.New(conn, jetstream.WithPublishAsyncMaxPending(10_000))
	if jobs, err = simulateInto(js); err != nil {
		return 0, 0, err
	}
	<-js.PublishAsyncComplete()
	stream, err := js.Stream(ctx, "ALLOT_LOG")
	if err != nil {
		return 0, 0, err
	}
	return jobs, stream.CachedInfo().State.Bytes, nil
}

// simulateInto keeps the simulated clock level with the real one, since agents' events are dated as they are stored.
func simulateInto(js jetstream.JetStream) (api.JobID, error) {
	c, err := sim.New(cluster.Config{}, time.Now().UTC())
	if err != nil {
		return 0, err
	}
	c.OnEvent = func(e event.Event) {
		data, bad := event.Encode(e)
		_, unsent := js.PublishAsync("allotlog."+string(e.Head().Writer)+"."+event.Topic(e), data, jetstream.WithStallWait(time.Minute))
		err = errors.Join(err, bad, unsent)
	}
	c.AddNodes(cluster.Node{Name: "old", Count: new(16), GPUs: 8})
	random := rand.New(rand.NewPCG(1, 2))
	for err == nil && c.State().Seq < events {
		if len(c.State().Waiting) < 10 {
			job := api.JobSpec{Name: fmt.Sprint("train-", random.IntN(1000)), GPUs: &[]float64{1, 1, 2, 4, 8}[random.IntN(5)], Command: []string{"python", "train.py"}}
			_, refusal := c.Submit(fmt.Sprint("user", random.IntN(50)), job, sim.Program{Work: time.Duration(1+random.IntN(20)) * time.Millisecond})
			err = errors.Join(err, refusal)
		}
		err = errors.Join(err, c.RunUntil(time.Now().UTC()))
	}
	drained := c.Drain()
	return c.State().LastJob, errors.Join(err, drained)
}

// bareReplay is the rate at which one consumer gets the log's messages, and does nothing with them.
func bareReplay(url string) (float64, error) {
	js, err := connect(url)
	if err != nil {
		return 0, err
	}
	defer js.Conn().Close()
	began := time.Now()
	consumer, err := js.OrderedConsumer(context.Background(), "ALLOT_LOG", jetstream.OrderedConsumerConfig{})
	if err != nil {
		return 0, err
	}
	messages, err := consumer.Messages(jetstream.PullMaxBytes(8 << 20))
	if err != nil {
		return 0, err
	}
	defer messages.Stop()
	for i := 0; i < events && err == nil; i++ {
		_, err = messages.Next()
	}
	return events / time.Since(began).Seconds(), err
}
