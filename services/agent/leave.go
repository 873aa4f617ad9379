package agent

import (
	"context"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
)

// ownNotice stands for each job's own signal and grace.
var ownNotice api.Notice

func (a *agent) askedToLeave() bool {
	select {
	case <-a.Leave:
		return true
	default:
		return false
	}
}

// reportUnlessLeaving never puts a registration after the node's leaving, which it would undo.
func (a *agent) reportUnlessLeaving(e *event.NodeRegistered) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.askedToLeave() {
		a.reporter.enqueue(e)
	}
}

// leaveWhenAsked stops every job in good order, so that each is requeued, and returns once all exits are reported.
func (a *agent) leaveWhenAsked(ctx context.Context) error {
	select {
	case <-a.Leave:
	case <-ctx.Done():
		return ctx.Err()
	}
	a.mu.Lock() // see reportUnlessLeaving
	left := a.reporter.enqueue(&event.NodeLeft{OnNode: a.on()})
	a.mu.Unlock()
	a.stopAll(ownNotice)
	done := make(chan error, 1)
	go func() { done <- a.windUp(ctx, left) }()
	select {
	case err := <-done:
		return err
	case <-a.Hurry:
		a.stopAll(api.Notice{Signal: "SIGKILL"})
		return <-done
	}
}

// windUp answers for all that was assigned before the node left. The fold itself ends what is assigned after.
func (a *agent) windUp(ctx context.Context, left receipt) error {
	if err := left.wait(ctx); err != nil {
		return err
	}
	if err := a.catchUp(ctx); err != nil {
		return err
	}
	a.mu.Lock()
	a.closed = true
	a.mu.Unlock()
	a.active.Wait()
	return nil
}

func (a *agent) stopAll(notice api.Notice) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, t := range a.attempts {
		t.stop(notice)
	}
}
