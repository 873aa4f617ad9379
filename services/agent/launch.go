package agent

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/allotproject/allot/internal/cgroup"
	"github.com/allotproject/allot/internal/container"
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

// start works out how the attempt is to run, and gives it a supervisor.
func (t *attempt) start(h *hold) (conn *supervisor.Conn, err error) {
	checkpoints := filepath.Join(t.agent.Checkpoints, fmt.Sprint(t.assignment.Job))
	launch := &supervisor.Launch{
		Command: t.job.Command, Dir: cmp.Or(t.job.Dir, checkpoints), Notice: t.job.Notice,
		Checkpoints: checkpoints, Limits: t.limits(),
		Footprint: supervisor.Footprint{Scratch: t.folder.Path("scratch")},
	}
	if launch.Account, err = t.account(); err != nil {
		return nil, err
	}
	if err := t.letIn(launch.Account); err != nil {
		return nil, err
	}
	if err := t.enclose(launch); err != nil {
		return nil, err
	}
	if err := t.takePart(h, launch); err != nil {
		return nil, err
	}
	if launch.Env, err = t.variables(launch); err != nil {
		return nil, err
	}
	t.giveData(launch)
	if t.service != nil {
		if err := t.givePort(launch); err != nil {
			return nil, err
		}
	}
	launch.Prolog, launch.Footprint.Epilog = t.script(t.agent.Site.Prolog, launch), t.script(t.agent.Site.Epilog, launch)
	return t.folder.Start(*launch)
}

func (t *attempt) limits() (limits cgroup.Limits) {
	a := t.agent
	limits.MilliCPUs, limits.Memory = t.job.Share(min(len(t.assignment.GPUs), t.job.GPUs))
	limits.OnlyGPUs = a.Driver != nil
	for _, card := range a.Cards.Only(t.assignment.GPUs) {
		limits.Minors = append(limits.Minors, card.Minor)
	}
	if slices.ContainsFunc(limits.Minors, func(minor int) bool { return minor < 0 }) {
		limits.OnlyGPUs = false // the driver did not say which file is whose
	}
	return limits
}

// enclose puts the attempt in a container if it names an image, and otherwise in a cgroup.
func (t *attempt) enclose(launch *supervisor.Launch) error {
	a, id := t.agent, filepath.Base(string(t.folder))
	// Several nodes and clusters can share a machine, but not a folder.
	name := fmt.Sprintf("allot-%s-%.6x", id, sha256.Sum256([]byte(t.folder)))
	if t.job.Image == "" {
		launch.Footprint.Group = cgroup.Probe().Parent.Child(name)
		return nil
	}
	if a.Site.Engine.Path == "" {
		return supervisor.Refusef("node %s runs no containers; it needs Podman or Docker", a.Name)
	}
	launch.Image = t.job.Image
	launch.Footprint.Container = &container.Container{
		Engine: a.Site.Engine, Name: name, Dir: string(t.folder), Pins: filepath.Join(a.Dir, "mounts", id),
	}
	if !a.Inventory.Simulated {
		launch.GPUs = t.assignment.GPUs
	}
	for _, text := range t.job.Mounts {
		mount, err := container.ParseMount(text)
		if err != nil {
			return supervisor.Refusef("%v", err)
		}
		launch.Mounts = append(launch.Mounts, mount)
	}
	return nil
}

func (t *attempt) script(path string, launch *supervisor.Launch) supervisor.Script {
	return supervisor.Script{
		Path: path, Timeout: t.agent.Site.ScriptTimeout,
		Env: append(t.identity(launch), "ALLOT_USER="+t.job.User, "ALLOT_ACCOUNT="+launch.Account.Name),
	}
}
