// Package forecaster looks ahead for the solver.
//
// It guesses how long each job will run: when it is submitted, whenever it outlives the guess, and when the progress
// that it reports says otherwise.
//
// It measures the demand on each service, logs a summary of every step, and draws the curve of replicas that should
// be ready over the next day.
//
// Where jobs may share a GPU, it measures each one's counters, and how much two slow each other.
package forecaster

import (
	"context"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/runner"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/services/forecaster/predict"
)

// Run serves until ctx ends.
func Run(ctx context.Context, env runner.Env) error {
	c := newCore()
	return runner.Run(ctx, env, event.Forecaster, newCounted(c, env.Monitor.Metrics()), c.listen, c.poll, runner.FollowTelemetry)
}

// NewCore is the service without its I/O.
func NewCore() runner.Core { return newCore() }

func newCore() *core { return &core{gauges: map[api.JobID]*gauge{}} }

type core struct {
	memory memory
	feeds  map[string]*feed
	gauges map[api.JobID]*gauge
	// deaf is the last time at which this copy could not have heard a sample.
	deaf time.Time
}

type memory struct {
	Runtimes  runtimes
	Likes     likes
	Forecasts map[string]*forecast
}

func (c *core) Memory() any { return &c.memory }

func (c *core) Fold(s *state.State, e event.Event) {
	c.memory.Runtimes.fold(s, e)
	c.memory.Likes.fold(s, e)
	c.foldDemand(s, e)
	if finished, ok := e.(*event.JobFinished); ok {
		delete(c.gauges, finished.Job)
	}
}

func (c *core) Decide(s *state.State, now time.Time) (d runner.Decision) {
	c.memory.Runtimes.decide(&d, s, now)
	c.decideSharing(&d, s, now)
	for _, v := range s.Services {
		if f := c.feed(v.Name); f != nil && !d.Full() {
			c.decideDemand(&d, s, v, f, now)
		}
	}
	return d
}

// Recall teaches the core a job that ended before the log began.
func (c *core) Recall(job predict.Job, runtime time.Duration) {
	c.memory.Runtimes.Model.Learn(job, runtime)
}
