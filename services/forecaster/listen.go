package forecaster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/time/rate"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/runner"
	"github.com/allotproject/allot/pkg/model/spec"
	"github.com/allotproject/allot/pkg/model/state"
)

// listen passes on the samples that are published, and notes when none could have arrived.
func (c *core) listen(ctx context.Context, r *runner.Runner) error {
	conn, warnings := r.Log.Conn(), rate.Sometimes{Interval: time.Minute}
	subscription, err := conn.Subscribe(api.DemandSubject("*"), func(message *nats.Msg) {
		if err := c.receive(r, message); err != nil {
			warnings.Do(func() { r.Logger.Warn("ignoring a demand sample", "subject", message.Subject, "error", err) })
		}
	})
	if err != nil {
		return err
	}
	defer func() { _ = subscription.Unsubscribe() }()

	for tick := time.Tick(time.Second); ; {
		select {
		case <-tick:
		case <-ctx.Done():
			return ctx.Err()
		}
		if !conn.IsConnected() || conn.FlushTimeout(time.Second) != nil {
			r.View(func(*state.State) { c.deaf = r.Now() })
		}
	}
}

func (c *core) receive(r *runner.Runner, message *nats.Msg) error {
	sample, err := parseSample(message.Data)
	if err != nil {
		return err
	}
	name := strings.TrimPrefix(message.Subject, api.DemandSubject(""))
	r.Observe(func(s *state.State) {
		switch v := s.Services.Find(name); {
		case v == nil:
			err = errors.New("there is no such service")
		case v.Demand.Source != api.FromNATS:
			err = fmt.Errorf("the service takes its demand from %s", v.Demand.Source)
		default:
			c.Sample(name, sample, r.Now())
		}
	})
	return err
}

// parseSample does not take a missing value for zero demand.
func parseSample(data []byte) (api.DemandSample, error) {
	var body struct {
		Value *float64
		Queue float64
	}
	if json.Unmarshal(data, &body) != nil || body.Value == nil {
		return api.DemandSample{}, fmt.Errorf(`got %.60q; want JSON like {"value": 120.5}`, data)
	}
	sample := api.DemandSample{Value: *body.Value, Queue: body.Queue}
	return sample, check(sample)
}

func check(sample api.DemandSample) error {
	if !plausible(sample.Value) || !plausible(sample.Queue) {
		return fmt.Errorf("got demand %g and queue %g; want numbers from 0 to %g", sample.Value, sample.Queue, spec.MaxValue)
	}
	return nil
}
