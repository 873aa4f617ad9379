package main

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/synadia-io/orbit.go/jetstreamext"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/client"
)

// start runs date as a job, again and again, and compares what it prints with the time of the publish.
func (b *bench) start() error {
	r, err := b.up("2x8")
	if err != nil {
		return err
	}
	defer r.stop()
	cluster, err := client.Connect(r.admin)
	if err != nil {
		return err
	}
	defer cluster.Close()
	var times []time.Duration
	for ctx := context.Background(); len(times) < 100; time.Sleep(100 * time.Millisecond) {
		published := time.Now()
		outcome, err := cluster.Submit(ctx, api.JobSpec{Command: []string{"date", "+%s%N"}})
		if err != nil {
			return err
		}
		if _, err := cluster.Wait(ctx, outcome.Job); err != nil {
			return err
		}
		var printed []byte
		for piece := range cluster.Logs(ctx, api.LogsRequest{Job: outcome.Job}) {
			printed = append(printed, piece.Data...)
		}
		ran, err := strconv.ParseInt(strings.TrimSpace(string(printed)), 10, 64)
		if err != nil {
			return err
		}
		times = append(times, time.Unix(0, ran).Sub(published))
	}
	median := percentile(times, 50)
	b.report("Publish to the process's first instruction", "p50 "+ms(median)+", p99 "+ms(percentile(times, 99)), "p50 under 25 ms", median < 25*time.Millisecond)
	return nil
}

const batchSize = 100

// admit sends jobs to a cluster that is soon full, so that the solver is at work on a growing queue meanwhile.
func (b *bench) admit() error {
	bare, rate, err := b.in("batches").admitRate(batchSize)
	if err != nil {
		return err
	}
	b.report("Jobs admitted a second, published in atomic batches of 100", share(rate, bare), "0.2 of bare JetStream's rate", rate >= bare/5)
	// Each then costs a sync, which holds even bare JetStream to about a fifth of its batched rate.
	if bare, rate, err = b.in("singly").admitRate(1); err == nil {
		b.note("The same one by one, against bare JetStream one by one", share(rate, bare))
	}
	return err
}

func (b *bench) in(folder string) *bench {
	return &bench{allot: b.allot, jobs: b.jobs, dir: b.dir + "/" + folder}
}

func (b *bench) admitRate(batch int) (bare, rate float64, err error) {
	r, err := b.up("2x8")
	if err != nil {
		return 0, 0, err
	}
	defer r.stop()
	if bare, err = bareRate(r.services, batch); err != nil {
		return 0, 0, err
	}
	js, err := connect(r.admin)
	if err != nil {
		return 0, 0, err
	}
	defer js.Conn().Close()
	answers, err := js.Conn().SubscribeSync("allot.events.job.admitted")
	if err == nil {
		err = answers.SetPendingLimits(-1, -1)
	}
	if err != nil {
		return 0, 0, err
	}
	began := time.Now()
	if err := publish(js, api.SubmitSubject("admin"), []byte(`{"name": "train", "gpus": 2, "time_limit": "6h", "command": ["sleep", "600"]}`), b.jobs, batch); err != nil {
		return 0, 0, err
	}
	for range b.jobs {
		if _, err := answers.NextMsg(time.Minute); err != nil {
			return 0, 0, err
		}
	}
	return bare, float64(b.jobs) / time.Since(began).Seconds(), nil
}

// bareRate is that of 300-byte messages into a stream of their own, on the same server.
func bareRate(url string, batch int) (float64, error) {
	const count = 40_000
	js, err := connect(url)
	if err != nil {
		return 0, err
	}
	defer js.Conn().Close()
	if _, err := js.CreateStream(context.Background(), jetstream.StreamConfig{Name: "BARE", Subjects: []string{"bare"}, AllowAtomicPublish: true}); err != nil {
		return 0, err
	}
	began := time.Now()
	if err := publish(js, "bare", make([]byte, 300), count, batch); err != nil {
		return 0, err
	}
	patient, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	_, err = js.Publish(patient, "bare", make([]byte, 300)) // which is stored after them all
	return count / time.Since(began).Seconds(), err
}

// publish waits for each batch's acknowledgement, but for no single message's.
func publish(js jetstream.JetStream, subject string, body []byte, count, batch int) (err error) {
	for sent := 0; sent < count && err == nil; sent += batch {
		if batch == 1 {
			err = js.Conn().Publish(subject, body)
			continue
		}
		messages := make([]*nats.Msg, batch)
		for i := range messages {
			messages[i] = &nats.Msg{Subject: subject, Data: body}
		}
		_, err = jetstreamext.PublishMsgBatch(context.Background(), js, messages)
	}
	return err
}
