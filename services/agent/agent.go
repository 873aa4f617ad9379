// Package agent carries out a node's allocations, and reports facts: its devices, and what started and exited.
// It decides nothing, and needs only its node's latest allocation. Jobs run under supervisors and outlive it.
package agent

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/allotproject/allot/pkg/log/desk"
	"github.com/allotproject/allot/pkg/log/runner"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/services/agent/node"
)

type agent struct {
	runner.Env
	node.Setup
	desk     desk.Client
	store    *store
	shelf    shelf
	lender   lender
	reporter *reporter
	devices  *devices
	stager   *stager
	daemons  *daemons
	fail     context.CancelCauseFunc
	// amnesia is the log sequence before which this node's folder did not exist. What was assigned by then is lost.
	amnesia uint64

	mu       sync.Mutex
	attempts map[event.AttemptID]*attempt
	applied  uint64         // the sequence of the latest allocation
	closed   bool           // it has left, and applies no more
	active   sync.WaitGroup // attempts whose exit is not reported yet
}

// Run serves one node until ctx ends, which leaves its jobs running, or until it has left as the setup asks.
func Run(ctx context.Context, env runner.Env, setup node.Setup) error {
	secure(env.Logger)
	env.Logger = env.Logger.With("service", "agent", "node", setup.Name)
	readiness := env.Monitor.Expect(event.Agent(setup.Name))
	defer readiness.Leave()
	a := &agent{Env: env, Setup: setup, desk: desk.Client{Conn: env.Log.Conn(), Node: setup.Name}, daemons: newDaemons(), attempts: map[event.AttemptID]*attempt{}}
	var err error
	if a.store, err = openStore(setup.Dir); err != nil {
		return err
	}
	defer a.store.close()
	if err := a.openCache(); err != nil {
		return err
	}
	defer a.stager.cache.Close()
	if err := a.register(ctx); err != nil {
		return fmt.Errorf("registering node %s: %w", setup.Name, err)
	}
	return a.serve(ctx, readiness.Started)
}

func (a *agent) serve(ctx context.Context, ready func()) error {
	ctx, a.fail = context.WithCancelCause(ctx)
	defer a.fail(nil)
	group, running := errgroup.WithContext(ctx)
	// Adopt first, so that leaving stops what an earlier agent started.
	if err := a.catchUp(running); err != nil {
		return err
	}
	ready()
	group.Go(func() error { return a.reporter.run(running) })
	group.Go(func() error { return a.Log.Beat(running, a.Name) })
	group.Go(func() error { return a.devices.watch(running) })
	group.Go(func() error { return a.devices.watchHealth(running) })
	group.Go(func() error { return a.devices.watchTrouble(running) })
	group.Go(func() error { return a.devices.watchFaults(running) })
	group.Go(func() error { return a.daemons.watch(running, a.devices.interval()) })
	group.Go(func() error { return a.stager.run(running) })
	group.Go(func() error { return a.serveSessions(running) })
	group.Go(func() error { return desk.Answer(running, a.desk, desk.AskOutput, a.readOutput) })
	group.Go(func() error { return desk.Answer(running, a.desk, desk.AskCheckpoint, a.lendCheckpoint) })
	group.Go(func() error {
		a.shelf.recall(a.store)
		return a.store.keepTidy(running)
	})
	group.Go(func() error {
		return desk.Follow(running, a.desk, a.Log, event.AllocationTopic(a.Name), func(e *event.Allocation) { a.apply(running, e) })
	})
	group.Go(func() error {
		defer a.fail(nil)
		return a.leaveWhenAsked(running)
	})
	err := group.Wait()
	a.active.Wait()
	if errors.Is(context.Cause(ctx), errReplaced) {
		return errReplaced
	}
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

func (a *agent) on() event.OnNode { return event.OnNode{Node: a.Name} }

func (a *agent) catchUp(ctx context.Context) error {
	return a.Log.Retry(ctx, "reading the allocation", func() error {
		latest, err := a.desk.LatestAllocation(ctx)
		if latest != nil {
			a.apply(ctx, latest)
		}
		return err
	})
}

// apply makes the node match an allocation.
func (a *agent) apply(ctx context.Context, allocation *event.Allocation) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.closed || allocation.Seq <= a.applied {
		return
	}
	a.applied = allocation.Seq
	current := make(map[event.AttemptID]*attempt, len(allocation.Assignments))
	for _, assignment := range allocation.Assignments {
		id := event.Assigned(assignment)
		t, known := a.attempts[id]
		if !known {
			t = a.newAttempt(assignment, allocation.Seq < a.amnesia)
			t.allocation, t.traceparent = allocation.Seq, allocation.Trace.Start(assignment.Job)
		}
		t.warn(assignment.Warning)
		if assignment.Stop != nil {
			t.stop(*assignment.Stop)
		} else if a.askedToLeave() {
			t.stop(ownNotice)
		}
		if !known {
			a.active.Go(func() { t.run(ctx) })
		}
		current[id] = t
	}
	a.attempts = current // an assignment is dropped only after its exit was reported
}
