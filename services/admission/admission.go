// Package admission decides whether a request is valid and allowed, and gives jobs their ids.
// Each request in the inbox is answered by exactly one event.
package admission

import (
	"context"
	"time"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/eventlog"
	"github.com/allotproject/allot/internal/runner"
	"github.com/allotproject/allot/internal/state"
)

// Bounds on the requests that wait in memory, and so on one append.
const (
	maxPending      = eventlog.MaxBatch
	maxPendingBytes = 8 << 20
)

// Run serves until ctx ends.
func Run(ctx context.Context, env runner.Env) error {
	c := &core{}
	return runner.Run(ctx, env, event.Admission, c, c.readInbox, trimInbox)
}

// NewCore is the service without its I/O.
func NewCore() runner.Core { return &core{} }

type core struct {
	pending      []eventlog.Request
	pendingBytes int
	keys         keys
}

// Receive implements [runner.Receiver].
func (c *core) Receive(request eventlog.Request) {
	c.pending = append(c.pending, request)
	c.pendingBytes += len(request.Body)
}

func (c *core) forgetAnswered(s *state.State) {
	for len(c.pending) > 0 && c.pending[0].Seq <= s.LastRequest {
		c.pendingBytes -= len(c.pending[0].Body)
		c.pending = c.pending[1:]
	}
}

func (c *core) Fold(_ *state.State, e event.Event) {
	if admitted, ok := e.(*event.JobAdmitted); ok {
		c.keys.remember(admitted)
	}
}

func (c *core) Memory() any { return &c.keys }

// Decide answers a run of like requests. Those of another kind wait for the next round, to see its effect.
func (c *core) Decide(s *state.State, now time.Time) (d runner.Decision) {
	c.forgetAnswered(s)
	jobs := submissions{state: s, now: now, lastJob: s.LastJob, keys: &c.keys}
	for _, request := range c.pending {
		if request.Verb != c.pending[0].Verb || d.Full() {
			break
		}
		answer := event.Answer{Request: request.Seq, User: request.User}
		switch request.Verb {
		case eventlog.Submit:
			d.Add(jobs.submit(answer, request.Body))
		case eventlog.Cancel:
			d.Add(cancel(s, answer, request.Body))
		case eventlog.ApplyService, eventlog.DeleteService, eventlog.ImportDemand:
			d.Add(manageService(s, answer, request, now))
			return d
		default:
			d.Add(administer(s, answer, request, now))
			return d
		}
	}
	return d
}

func (c *core) readInbox(ctx context.Context, r *runner.Runner) error {
	var answered uint64
	r.View(func(s *state.State) { answered = s.LastRequest })
	return r.Log.FollowInbox(ctx, answered, func(request eventlog.Request) error {
		err := r.Await(ctx, func(s *state.State) bool {
			c.forgetAnswered(s)
			return len(c.pending) < maxPending && c.pendingBytes < maxPendingBytes
		})
		if err == nil {
			r.Observe(func(*state.State) { c.Receive(request) })
		}
		return err
	})
}

// trimInbox keeps the inbox from growing, since the log holds all that matters of an answered request.
func trimInbox(ctx context.Context, r *runner.Runner) error {
	const every = 1000
	for trimmed := uint64(0); ; {
		err := r.Await(ctx, func(s *state.State) bool {
			due := s.LastRequest >= trimmed+every
			if due {
				trimmed = s.LastRequest
			}
			return due
		})
		if err != nil {
			return err
		}
		if err := r.Log.TrimInbox(ctx, trimmed); err != nil && ctx.Err() == nil {
			r.Logger.Warn("could not trim the inbox", "error", err)
		}
	}
}
