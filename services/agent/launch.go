package agent

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/allotproject/allot/internal/supervisor"
)

// start gives the attempt its folders and environment, and a supervisor.
func (t *attempt) start() (*supervisor.Conn, error) {
	checkpoints := filepath.Join(t.agent.Checkpoints, fmt.Sprint(t.assignment.Job))
	if err := os.MkdirAll(checkpoints, 0o700); err != nil {
		return nil, err
	}
	launch := supervisor.Launch{
		Command: t.job.Command,
		Dir:     cmp.Or(t.job.Dir, checkpoints),
		Env:     slices.Concat(t.env, t.environment(), []string{"ALLOT_CHECKPOINT_DIR=" + checkpoints}),
		Notice:  t.job.Notice,
	}
	if t.service != nil {
		if err := t.givePort(&launch); err != nil {
			return nil, err
		}
	}
	return t.folder.Start(launch, withoutCredentials(os.Environ()))
}

func (t *attempt) environment() []string {
	a, assignment := t.agent, t.assignment
	return []string{
		"ALLOT_JOB_ID=" + fmt.Sprint(assignment.Job),
		"ALLOT_ATTEMPT=" + strconv.Itoa(assignment.Attempt),
		"ALLOT_TEAM=" + assignment.Team,
		"ALLOT_NODE=" + a.Name,
		"ALLOT_GPUS=" + strings.Join(assignment.GPUs, ","),
		"ALLOT_NODE_RANK=" + strconv.Itoa(assignment.Gang.Rank),
		"ALLOT_NODE_COUNT=" + strconv.Itoa(max(1, assignment.Gang.Size)),
		"ALLOT_LEADER_ADDR=" + cmp.Or(assignment.Gang.Leader, a.Inventory.Address),
		"ALLOT_PROGRESS_FILE=" + filepath.Join(string(t.folder), progressFile),
		"ALLOT_CHECKPOINT_FILE=" + filepath.Join(string(t.folder), checkpointFile),
		"CUDA_DEVICE_ORDER=PCI_BUS_ID",
		"CUDA_VISIBLE_DEVICES=" + a.VisibleDevices(assignment.GPUs),
	}
}

func withoutCredentials(environ []string) []string {
	return slices.DeleteFunc(environ, func(variable string) bool {
		return strings.HasPrefix(variable, "ALLOT_") || strings.HasPrefix(variable, "NATS_")
	})
}
