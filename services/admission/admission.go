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
	return runner.Run(ctx, env, event.Admission, c, c.readInbox, c.sweep)
}

// NewCore is the service without its I/O.
func NewCore() runner.Core { return &core{} }

type core struct {
	pending      []eventlog.Request
	pendingBytes int
	envs         []uint64 // the requests whose environments are stored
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
		case eventlog.Change:
			d.Add(change(s, answer, request.Body, now))
			return d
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
