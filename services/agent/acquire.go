package agent

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/supervisor"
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

// acquire gets the attempt its data and its GPUs, or else has no hold and gives its exit.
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
	h, err := t.agent.devices.claim(t.assignment)
	if err != nil {
		return nil, fault(err.Error())
	}
	return h, event.Exit{}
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
	checkpoints := filepath.Join(t.agent.Checkpoints, fmt.Sprint(t.assignment.Job))
	return &supervisor.Launch{
		Command: t.job.Command, Dir: cmp.Or(t.job.Dir, checkpoints), Terms: supervisor.Terms{Notice: t.job.Notice},
		Checkpoints: checkpoints, Limits: t.limits(),
		Footprint: supervisor.Footprint{Scratch: t.folder.Path("scratch")},
	}
}
