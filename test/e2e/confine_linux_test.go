package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/services/agent/cgroup"
	"github.com/allotproject/allot/services/agent/gpu/gputest"
	"github.com/allotproject/allot/test/rig"
)

func needCgroups(t *testing.T) cgroup.Group {
	for controller, err := range cgroup.Probe().Missing {
		t.Skipf("needs the %s cgroup controller: %v", controller, err)
	}
	return cgroup.Probe().Parent
}

func TestCgroupLimitsAJobAndLeavesNothing(t *testing.T) {
	t.Parallel()
	parent, s := needCgroups(t), newShell(t)
	s.up()
	hungry := s.twoGPUs("tail /dev/zero; echo carried on")
	hungry.Memory = 32
	assert.Equal(t, "out of memory: killed at its limit of 32M", s.failureOf(hungry))

	// This descendant has left the session and dropped the environment, so only its cgroup gives it away.
	spec := s.twoGPUs(`[ $ALLOT_ATTEMPT = 1 ] || exit 0; grep -o 'allot-.*' /proc/self/cgroup | head -1 > group; ` + s.until("go") + `
		env -i setsid sh -c "echo \$\$ $PPID > pids; exec sleep 600" & wait`)
	spec.CPUs = 0.5
	id := s.submitSpec(spec)
	group, file := parent.Child(s.awaitFile("group")), "cpu.cfs_quota_us"
	if group.V2 {
		file = "cpu.max"
	}
	quota, err := os.ReadFile(filepath.Join(group.Dirs[cgroup.CPU], file))
	require.NoError(t, err)
	assert.Equal(t, "50000", strings.Fields(string(quota))[0])

	s.write("go", "")
	escaped := killSupervisor(s)
	assert.Equal(t, 2, asJSON[api.Job](s, "wait", id).Attempt)
	assert.False(t, alive(t, escaped))
	for _, dir := range group.Dirs {
		assert.NoDirExists(t, dir)
	}
}

func TestJobCanOpenOnlyItsOwnGPUs(t *testing.T) {
	t.Parallel()
	needCgroups(t)
	c := startStubCluster(t, gputest.Current)
	c.agent("--gpus", "GPU-c,GPU-d", "--label", "kind=real")
	// Making a GPU's device file needs the same permission as opening one, and involves no driver.
	const script = `cd $ALLOT_SCRATCH_DIR; echo "[$CUDA_VISIBLE_DEVICES]" $(for m in 0 1 2 3 255; do mknod nvidia$m c 195 $m 2> /dev/null && echo $m; done)`
	spec := c.twoGPUs(script)
	assert.Equal(t, "[0,1] 1 3 255", c.outputOf(spec))
	spec.GPUs, spec.NodeLabels = new(0.0), map[string]string{"kind": "real"}
	assert.Equal(t, "[] 255", c.outputOf(spec))
}

func TestFullDiskFailsTheJob(t *testing.T) {
	t.Parallel()
	needRoot(t)
	s := startSite(t)
	require.NoError(t, os.Mkdir(s.path("big"), 0o700))
	if err := unix.Mount("tmpfs", s.path("big"), "tmpfs", 0, "size=1m"); err != nil {
		t.Skip("cannot mount a small disk:", err)
	}
	t.Cleanup(func() { _ = unix.Unmount(s.path("big"), unix.MNT_DETACH) })
	s.agent("--default-account", "root")

	const full = "the node's disk is full: "
	assert.Equal(t, full+"its output cannot be written: no space left on device", s.failureOf(s.twoGPUs("yes; exit 0")))
	assert.Contains(t, s.allot("nodes"), full)
	next := s.submitSpec(s.twoGPUs("echo fine"))

	require.NoError(t, os.Remove(s.path("big/nodes/big/attempts/1.1/output.log")))
	s.allot("wait", next)
	assert.Equal(t, 1, s.job(next).Attempt)

	require.ErrorIs(t, os.WriteFile(s.path("big/rest"), make([]byte, 1<<20), 0o600), unix.ENOSPC)
	unstarted := s.submitSpec(s.twoGPUs("true"))
	rig.Eventually(t, "the node is withheld again", func() bool { return strings.Contains(s.allot("nodes"), full) })
	require.NoError(t, os.Remove(s.path("big/rest")))
	s.allot("wait", unstarted)
	assert.Equal(t, 2, s.job(unstarted).Attempt, "one that could not start is not to blame")
}
