package forecaster

import (
	"context"
	"errors"
	"reflect"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/runner"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
)

func pollInterval(step time.Duration) time.Duration { return min(15*time.Second, step/2) }

// source measures one service's demand on request.
type source interface {
	measure(ctx context.Context, ready []api.Endpoint) (api.DemandSample, error)
}

// These are how every service begins, and so deserve no warning.
var (
	errNoReplica = errors.New("no replica is ready")
	errTooEarly  = errors.New("a counter has been read only once")
)

type poller struct {
	demand api.Demand
	stop   context.CancelFunc
}

// poll keeps a goroutine for each service whose demand has to be asked for, so that a slow source delays no other.
func (c *core) poll(ctx context.Context, r *runner.Runner) error {
	var running sync.WaitGroup
	defer running.Wait()
	pollers, applied := map[string]poller{}, uint64(0)
	return r.Await(ctx, func(s *state.State) bool {
		if s.Writers[event.Admission] == applied {
			return false
		}
		applied = s.Writers[event.Admission]
		for name, p := range pollers {
			if v := s.Services.Find(name); v == nil || v.Deleting || !reflect.DeepEqual(v.Demand, p.demand) {
				p.stop()
				delete(pollers, name)
			}
		}
		for _, v := range s.Services {
			if _, started := pollers[v.Name]; !started && c.feed(v.Name) != nil && v.Demand.Source != api.FromNATS {
				name, spec := v.Name, v.Demand
				polling, stop := context.WithCancel(ctx)
				pollers[name] = poller{demand: spec, stop: stop}
				running.Go(func() { c.pollService(polling, r, name, spec) })
			}
		}
		return false
	})
}

func (c *core) pollService(ctx context.Context, r *runner.Runner, name string, spec api.Demand) {
	var from source = prometheus{spec}
	if spec.Source == api.FromReplicas {
		from = &scraper{spec: spec}
	}
	interval, warnings := pollInterval(spec.Step.Std()), rate.Sometimes{Interval: 10 * time.Minute}
	for tick := time.Tick(interval); ctx.Err() == nil; {
		if err := c.pollOnce(ctx, r, name, from, interval); err != nil && !errors.Is(err, errNoReplica) {
			warnings.Do(func() { r.Logger.Warn("could not measure demand", "inference_service", name, "error", err) })
		}
		select {
		case <-tick:
		case <-ctx.Done():
		}
	}
}

func (c *core) pollOnce(ctx context.Context, r *runner.Runner, name string, from source, limit time.Duration) error {
	var ready api.Endpoints
	r.View(func(s *state.State) { ready = s.Endpoints(name) })
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	sample, err := from.measure(limited, ready.Endpoints)
	if ctx.Err() != nil || errors.Is(err, errTooEarly) {
		return nil
	}
	if err == nil {
		err = check(sample)
	}
	r.Observe(func(*state.State) {
		if err == nil {
			c.Sample(name, sample, r.Now())
		} else if f := c.feed(name); f != nil {
			f.trouble = err.Error()
		}
	})
	return err
}
