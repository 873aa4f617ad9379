// Package forecaster guesses how long each job will run: when it is submitted, whenever it outlives the guess,
// and when the progress that it reports says otherwise.
package forecaster

import (
	"context"
	"time"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/predict"
	"github.com/allotproject/allot/internal/runner"
	"github.com/allotproject/allot/internal/state"
)

// Run serves until ctx ends.
func Run(ctx context.Context, env runner.Env) error {
	return runner.Run(ctx, env, event.Forecaster, NewCore())
}

// NewCore is the service without its I/O.
func NewCore() runner.Core { return &core{} }

type core struct{ memory memory }

type memory struct{ Runtimes runtimes }

func (c *core) Memory() any { return &c.memory }

func (c *core) Fold(s *state.State, e event.Event) { c.memory.Runtimes.fold(s, e) }

func (c *core) Decide(s *state.State, now time.Time) (d runner.Decision) {
	c.memory.Runtimes.decide(&d, s, now)
	return d
}

// Recall teaches the core a job that ended before the log began.
func (c *core) Recall(job predict.Job, runtime time.Duration) {
	c.memory.Runtimes.Model.Learn(job, runtime)
}
