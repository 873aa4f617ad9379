// Package agent carries out a node's allocations, and reports facts: its devices, and what started and exited.
// It decides nothing, and needs only its node's latest allocation. Jobs run under supervisors and outlive it.
package agent

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/node"
	"github.com/allotproject/allot/internal/runner"
	"github.com/allotproject/allot/pkg/api"
)

type agent struct {
	runner.Env
	node.Setup
	store    *store
	reporter *reporter
	fail     context.CancelCauseFunc
	// amnesia is the log sequence before which this node's folder did not exist. What was assigned by then is lost.
	amnesia uint64

	mu       sync.Mutex
	attempts map[event.AttemptID]*attempt
	leaving  bool
	active   sync.WaitGroup // attempts whose exit is not reported yet
}

// Run serves one node until ctx ends, which leaves its jobs running, or until it has left as the setup asks.
func Run(ctx context.Context, env runner.Env, setup node.Setup) error {
	env.Logger = env.Logger.With("node", setup.Name)
	a := &agent{Env: env, Setup: setup, attempts: map[event.AttemptID]*attempt{}}
	var err error
	if a.store, err = openStore(setup.Dir); err != nil {
		return err
	}
	defer a.store.close()
	if err := a.register(ctx); err != nil {
		return fmt.Errorf("registering node %s: %w", setup.Name, err)
	}

	ctx, a.fail = context.WithCancelCause(ctx)
	defer a.fail(nil)
	group, running := errgroup.WithContext(ctx)
	// Adopt first, so that leaving stops what an earlier agent started.
	latest, err := a.Log.LatestAllocation(running, a.Name)
	if err != nil {
		return err
	}
	if latest != nil {
		a.apply(running, latest)
	}
	group.Go(func() error { return a.reporter.run(running) })
	group.Go(func() error { return a.Log.Beat(running, a.Name) })
	group.Go(func() error { return a.store.keepTidy(running) })
	group.Go(func() error {
		return a.Log.FollowAllocations(running, a.Name, func(e *event.Allocation) { a.apply(running, e) })
	})
	group.Go(func() error {
		defer a.fail(nil)
		return a.leaveWhenAsked(running)
	})
	err = group.Wait()
	a.active.Wait()
	if errors.Is(context.Cause(ctx), errReplaced) {
		return errReplaced
	}
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

func (a *agent) register(ctx context.Context) error {
	if err := a.store.checkCluster(ctx, a.Log); err != nil {
		return err
	}
	var err error
	if a.reporter, err = newReporter(ctx, a.Log, a.Name); err != nil {
		return err
	}
	registered := &event.NodeRegistered{OnNode: event.OnNode{Node: a.Name}, Inventory: a.Inventory}
	if err := a.reporter.append(ctx, []event.Event{registered}); err != nil {
		return err
	}
	if a.amnesia, err = a.store.join(ctx, a.Log, a.reporter.fence.Last); err != nil {
		return err
	}
	a.Logger.Info("registered", "gpus", len(a.Inventory.Devices), "simulated", a.Inventory.Simulated)
	return nil
}

// apply makes the node match an allocation.
func (a *agent) apply(ctx context.Context, allocation *event.Allocation) {
	a.mu.Lock()
	defer a.mu.Unlock()
	current := make(map[event.AttemptID]*attempt, len(allocation.Assignments))
	for _, assignment := range allocation.Assignments {
		id := event.Assigned(assignment)
		t, known := a.attempts[id]
		if !known && a.leaving {
			continue // the next agent starts it
		}
		if !known {
			t = a.newAttempt(assignment, allocation.Seq < a.amnesia)
		}
		if assignment.Stop != nil {
			t.stop(*assignment.Stop)
		}
		if !known {
			a.active.Go(func() { t.run(ctx) })
		}
		current[id] = t
	}
	a.attempts = current // an assignment is dropped only after its exit was reported
}

// leaveWhenAsked stops every job in good order, so that each is requeued, and returns once all exits are reported.
func (a *agent) leaveWhenAsked(ctx context.Context) error {
	select {
	case <-a.Leave:
	case <-ctx.Done():
		return ctx.Err()
	}
	left := a.reporter.enqueue(&event.NodeLeft{OnNode: event.OnNode{Node: a.Name}})
	a.stopAll(api.Notice{})
	done := make(chan struct{})
	go func() {
		a.active.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-a.Hurry:
		a.stopAll(api.Notice{Signal: "SIGKILL"})
		<-done
	}
	return left.wait(ctx)
}

// stopAll gives notice to every attempt. The zero notice stands for each job's own.
func (a *agent) stopAll(notice api.Notice) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.leaving = true
	for _, t := range a.attempts {
		t.stop(notice)
	}
}
