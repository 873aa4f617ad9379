package agent

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/wire/tracing"
	"github.com/allotproject/allot/services/agent/cgroup"
	"github.com/allotproject/allot/services/agent/supervisor"
)

// variables is the attempt's whole environment. Each layer overrides those before it.
func (t *attempt) variables(launch *supervisor.Launch) ([]string, error) {
	rendezvous, err := t.rendezvous()
	if err != nil {
		return nil, err
	}
	return slices.Concat(t.login(launch), rendezvous, t.agent.Site.Env, t.env, tracing.Variables(t.traceSoFar()), t.identity(launch), t.cuda(launch)), nil
}

// login is what programs expect of any session.
func (t *attempt) login(launch *supervisor.Launch) []string {
	as := launch.Account
	env := []string{"USER=" + as.Name, "LOGNAME=" + as.Name}
	switch {
	case launch.Image != "": // the image has its own PATH, and the account's home is not in it
		return append(env, "HOME="+launch.Footprint.Scratch)
	case t.agent.Site.Personal && as.IsOwn() && t.job.User == cluster.Admin:
		return supervisor.AgentEnvironment()
	}
	env = append(env, "HOME="+cmp.Or(launch.Home, as.Home), "PATH=/usr/local/bin:/usr/bin:/bin")
	for _, name := range []string{"PATH", "LANG", "TZ"} {
		if value := os.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// identity says which attempt this is, and where its things are.
func (t *attempt) identity(launch *supervisor.Launch) []string {
	a, assignment := t.agent, t.assignment
	var uuids []string // in CUDA's order
	for _, card := range a.Cards.Only(assignment.GPUs) {
		uuids = append(uuids, card.UUID)
	}
	return append([]string{
		"ALLOT_JOB_ID=" + fmt.Sprint(assignment.Job),
		"ALLOT_ATTEMPT=" + strconv.Itoa(assignment.Attempt),
		"ALLOT_TEAM=" + assignment.Team,
		"ALLOT_NODE=" + a.Name,
		"ALLOT_GPUS=" + strings.Join(uuids, ","),
		"ALLOT_NODE_RANK=" + strconv.Itoa(assignment.Gang.Rank),
		"ALLOT_NODE_COUNT=" + strconv.Itoa(max(1, assignment.Gang.Size)),
		"ALLOT_LEADER_ADDR=" + cmp.Or(assignment.Gang.Leader, a.Inventory.Address),
		"ALLOT_CHECKPOINT_DIR=" + launch.Checkpoints,
		"ALLOT_SCRATCH_DIR=" + launch.Footprint.Scratch,
		"ALLOT_PROGRESS_FILE=" + filepath.Join(t.folder.Reports(), progressFile),
		"ALLOT_METRIC_FILE=" + filepath.Join(t.folder.Reports(), metricFile),
		"ALLOT_CHECKPOINT_FILE=" + filepath.Join(t.folder.Reports(), checkpointFile),
	}, t.partVariables()...)
}

// cuda numbers the GPUs from 0 where the others are out of reach, since CUDA counts only those that it can open.
func (t *attempt) cuda(launch *supervisor.Launch) []string {
	visible := t.agent.VisibleDevices(t.assignment.GPUs)
	switch {
	case t.part.instance.UUID != "":
		visible = t.part.instance.UUID
	case len(launch.GPUs) > 0 || launch.Limits.OnlyGPUs && launch.Footprint.Group.Has(cgroup.Devices):
		indexes := make([]string, len(t.assignment.GPUs))
		for i := range indexes {
			indexes[i] = strconv.Itoa(i)
		}
		visible = strings.Join(indexes, ",")
	case t.part.daemon != nil: // an index would mean one GPU with the daemon, and another without
		visible = t.part.daemon.GPU
	}
	env := []string{"CUDA_DEVICE_ORDER=PCI_BUS_ID", "CUDA_VISIBLE_DEVICES=" + visible}
	if t.part.daemon != nil {
		env = append(env, t.part.daemon.Variables(t.assignment.Slice.Milli, t.agent.sliceMemory(t.assignment))...)
	}
	if launch.Image != "" {
		// CUDA's images ask NVIDIA's runtime hook for every GPU, and so could a job.
		env = append(env, "NVIDIA_VISIBLE_DEVICES=void")
	}
	return env
}
