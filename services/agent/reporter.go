package agent

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"
	"time"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/eventlog"
)

// reporter appends a node's facts in order, and together when several are ready.
// Of two agents with one node's name, the later to register takes over, and the other fails at its next attempt or fact.
type reporter struct {
	log        *eventlog.Log
	fence      eventlog.Fence
	registered bool
	stored     func(seq uint64)

	mu    sync.Mutex
	queue []event.Event
	next  receipt // for what is in the queue
	ready chan struct{}
}

var errReplaced = errors.New("another agent has registered with this node's name; give each node its own with --node")

// receipt is closed once a fact is stored.
type receipt chan struct{}

func (r receipt) wait(ctx context.Context) error {
	select {
	case <-r:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func newReporter(ctx context.Context, log *eventlog.Log, node string) (*reporter, error) {
	r := &reporter{log: log, next: make(receipt), ready: make(chan struct{}, 1)}
	err := log.Retry(ctx, "reading the log", func() (err error) {
		r.fence, err = log.Fence(ctx, event.Agent(node))
		return err
	})
	r.fence.Instance = rand.Text()[:10]
	return r, err
}

func (r *reporter) enqueue(fact event.Event) receipt {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.queue = append(r.queue, fact)
	select {
	case r.ready <- struct{}{}:
	default:
	}
	return r.next
}

func (r *reporter) run(ctx context.Context) error {
	for {
		select {
		case <-r.ready:
		case <-ctx.Done():
			return ctx.Err()
		}
		r.mu.Lock()
		facts, stored := r.queue, r.next
		r.queue, r.next = nil, make(receipt)
		r.mu.Unlock()
		if len(facts) > 0 {
			if err := r.append(ctx, facts); err != nil {
				return err
			}
		}
		close(stored)
	}
}

func (r *reporter) append(ctx context.Context, facts []event.Event) error {
	for _, fact := range facts {
		event.Stamp(fact, r.fence.Writer, time.Now())
	}
	return r.log.Retry(ctx, "reporting", func() error {
		seq, err := r.log.Append(ctx, r.fence, facts)
		if errors.Is(err, eventlog.ErrFenced) {
			seq, err = r.recover(ctx)
		}
		if err == nil {
			r.fence.Last, r.registered = seq, true
			r.stored(seq)
		}
		return err
	})
}

// replaced reports whether another agent has taken over, so that the two do not both start an attempt.
func (r *reporter) replaced(ctx context.Context) (bool, error) {
	actual, err := r.log.Fence(ctx, r.fence.Writer)
	return actual.Instance != "" && actual.Instance != r.fence.Instance, err
}

// recover finds out who moved the fence. If it was this agent, an earlier try was stored and only its answer lost.
func (r *reporter) recover(ctx context.Context) (uint64, error) {
	actual, err := r.log.Fence(ctx, r.fence.Writer)
	switch {
	case err != nil:
		return 0, err
	case actual.Last == r.fence.Last:
		return 0, eventlog.ErrFenced // an earlier try is still in flight
	case actual.Instance == r.fence.Instance:
		return actual.Last, nil
	case r.registered && actual.Instance != "":
		return 0, eventlog.Permanent{Err: errReplaced}
	}
	r.fence.Last = actual.Last
	return 0, eventlog.ErrFenced
}
