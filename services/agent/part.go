package agent

import (
	"cmp"
	"fmt"
	"os"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/spec"
	"github.com/allotproject/allot/services/agent/cgroup"
	"github.com/allotproject/allot/services/agent/gpu"
	"github.com/allotproject/allot/services/agent/gpu/mps"
	"github.com/allotproject/allot/services/agent/supervisor"
)

// part is how an attempt gets its part of a GPU. It is zero for whole GPUs, and for a slice that only takes turns.
type part struct {
	instance gpu.Instance
	daemon   *mps.Daemon
}

// takePart sets up the attempt's MIG instance or MPS daemon. Its errors are faults of the node.
func (t *attempt) takePart(h *hold, launch *supervisor.Launch) (err error) {
	switch a, slice := t.agent, t.assignment.Slice; {
	case slice.MIG != "":
		if t.part.instance, err = a.devices.instanceFor(h); err == nil {
			t.confineToInstance(launch)
		}
	case slice.Milli > 0 && a.Site.MPS != "" && launch.Account.Borrowed():
		_ = t.folder.Note("this slice only takes turns on its GPU: MPS for other users' jobs needs an agent that runs as root")
	case slice.Milli > 0 && a.Site.MPS != "":
		daemon := a.daemonFor(h.GPUs[0], t.job.User, launch)
		t.part.daemon, err = &daemon, a.daemons.join(h.folder, daemon)
		launch.Mounts = append(launch.Mounts, spec.Mount{Host: daemon.Dir, Inside: daemon.Dir})
		if plan := launch.Sandbox; plan != nil {
			plan.Own, plan.Shm = append(plan.Own, daemon.Dir), daemon.Shm
		}
	}
	if err != nil {
		t.agent.Logger.Warn("could not give a job its part of a GPU", "job", t.assignment.Job, "error", err)
	}
	return err
}

func (t *attempt) confineToInstance(launch *supervisor.Launch) {
	if len(launch.GPUs) > 0 {
		launch.GPUs = []string{t.part.instance.UUID}
	}
	if !launch.Limits.OnlyGPUs || !launch.Footprint.Group.Has(cgroup.Devices) {
		return
	}
	major, minors, err := gpu.OtherCapabilities(os.DirFS("/"), t.agent.Cards.Only(t.assignment.GPUs)[0], t.part.instance)
	if err != nil {
		t.agent.Logger.Warn("a job can open the other MIG instances of its GPU", "job", t.assignment.Job, "error", err)
	}
	launch.Limits.Closed = cgroup.Files{Major: major, Minors: minors}
}

// partVariables tell a job how much of its GPU it has.
func (t *attempt) partVariables() (env []string) {
	if milli := t.assignment.Slice.Milli; milli > 0 {
		env = append(env, "ALLOT_GPU_FRACTION="+event.Milli(milli).String())
		if memory := t.agent.sliceMemory(t.assignment); memory > 0 {
			env = append(env, fmt.Sprint("ALLOT_GPU_MEMORY_MIB=", int(memory)))
		}
	}
	if uuid := t.part.instance.UUID; uuid != "" {
		env = append(env, "ALLOT_MIG_UUID="+uuid)
	}
	return env
}

// sliceMemory is zero on a GPU that does not tell its own.
func (a *agent) sliceMemory(assignment api.Assignment) api.Size {
	all := 0
	for _, card := range a.Cards.Only(assignment.GPUs) {
		all = card.MemoryMiB
	}
	return cmp.Or(assignment.Slice.Memory, api.Size(all*assignment.Slice.Milli/int(event.Whole)))
}
