package agent

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/services/agent/supervisor"
)

// launch runs an attempt that has never run. If ctx ends before it has started, it is left to the next agent.
func (t *attempt) launch(ctx context.Context, output *shipper) event.Exit {
	if err := os.MkdirAll(string(t.folder), 0o700); err != nil {
		return supervisor.ExitFor(err)
	}
	h, exit := t.acquire(ctx)
	if h != nil {
		defer t.releasePorts()
		conn, err := t.startTraced(h)
		if err == nil {
			return t.noteUnstarted(t.follow(ctx, conn, output))
		}
		exit = t.noteUnstarted(supervisor.ExitFor(err))
	}
	if ctx.Err() == nil {
		if err := t.folder.RecordExit(exit); err != nil {
			t.agent.Logger.Warn("could not record an exit", "job", t.assignment.Job, "error", err)
		}
	}
	return exit
}

// acquire gets the attempt its data, its checkpoint folder and its GPUs, or else has no hold and gives its exit.
func (t *attempt) acquire(ctx context.Context) (*hold, event.Exit) {
	switch {
	case t.lost:
		return nil, fault("the node has lost its record of the attempt")
	case t.stopping():
		return nil, supervisor.NeverStarted()
	}
	if exit, taken := t.takeData(ctx); !taken {
		return nil, exit
	}
	if err := t.unlessStopped(ctx, t.takeCheckpoints); errors.Is(err, errStopped) {
		return nil, supervisor.NeverStarted()
	} else if err != nil {
		return nil, supervisor.ExitFor(err)
	}
	h, err := t.agent.devices.claim(t.assignment)
	if err != nil {
		return nil, fault(err.Error())
	}
	return h, event.Exit{}
}

var errStopped = errors.New("it has been given notice")

// unlessStopped lets a notice through even while a step waits for a mount or a node that does not answer.
func (t *attempt) unlessStopped(ctx context.Context, step func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- step(ctx) }()
	select {
	case err := <-done:
		return err
	case <-t.noticed:
	case <-ctx.Done():
	}
	return errStopped
}

// noteUnstarted holds a fault against the node if it kept the command from starting.
func (t *attempt) noteUnstarted(exit event.Exit) event.Exit {
	if exit.Fault && !t.started {
		t.agent.devices.couldNotStart(t.assignment.Job, exit)
	}
	return exit
}

// newLaunch is what the job itself says of how it runs.
func (t *attempt) newLaunch() *supervisor.Launch {
	checkpoints := t.checkpoints.dir
	return &supervisor.Launch{
		Command: t.job.Command, Dir: cmp.Or(t.job.Dir, checkpoints),
		Terms: supervisor.Terms{
			Notice: t.job.Notice, Saves: t.job.Checkpoint, Fence: t.checkpoints.fence(), Attempt: t.assignment.Attempt,
			OutputLimit: int64(t.work.Output.PerAttempt) << 20,
		},
		Checkpoints: checkpoints, Limits: t.limits(),
		Footprint: supervisor.Footprint{Scratch: t.folder.Path("scratch")},
	}
}
