//go:build torch

// Package torch runs real PyTorch under the real binary. Run it with "make test-torch".
package torch

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
)

const patience = 3 * time.Minute

// The trainers have no guarantee, so all that they use is borrowed from the owners.
const config = `
nodes: [{name: n, count: 2, gpus: 2}]
teams: [{name: trainers}, {name: owners, guaranteed: 4}]
`

// cluster is "allot up" with two agents.
type cluster struct {
	t   *testing.T
	dir string
}

func start(t *testing.T) cluster {
	c := cluster{t, t.TempDir()}
	require.NoError(t, os.WriteFile(filepath.Join(c.dir, "cluster.yaml"), []byte(config), 0o600))
	up := c.command("up", "--config=cluster.yaml", "--nats-port=0", "--http-port=0")
	require.NoError(t, up.Start())
	t.Cleanup(func() {
		if t.Failed() {
			logs, _ := c.command("logs", "1").CombinedOutput()
			t.Logf("the job said:\n%s", logs)
		}
		_ = up.Process.Signal(syscall.SIGTERM)
		_ = up.Process.Signal(syscall.SIGINT) // a second signal spares it the jobs' grace
		_ = up.Wait()
	})
	c.await("data/env")
	return c
}

func (c cluster) command(args ...string) *exec.Cmd {
	binary, err := filepath.Abs("../../bin/allot")
	require.NoError(c.t, err)
	command := exec.Command(binary, args...)
	command.Dir = c.dir
	// Debian's build of PyTorch 1.13 crashes without the last two.
	command.Env = append(os.Environ(), "ALLOT_URL=", "ALLOT_DATA="+filepath.Join(c.dir, "data"), "GLOO_SOCKET_IFNAME=lo", "PET_REDIRECTS=1", "PET_TEE=1")
	return command
}

func (c cluster) allot(args ...string) string {
	output, err := c.command(args...).Output()
	require.NoError(c.t, err, "allot %v", args)
	return strings.TrimSpace(string(output))
}

// await returns a file's line, once it has one.
func (c cluster) await(name string) string {
	var content []byte
	require.Eventually(c.t, func() bool {
		content, _ = os.ReadFile(filepath.Join(c.dir, name))
		return strings.HasSuffix(string(content), "\n")
	}, patience, 50*time.Millisecond, "waiting for %s", name)
	return strings.TrimSpace(string(content))
}

// trainAndPreempt returns once the owners have had the GPUs.
func (c cluster) trainAndPreempt(gpus, saveSeconds string) (id string) {
	script, err := filepath.Abs("testdata/train.py")
	require.NoError(c.t, err)
	id = c.allot("submit", "--team=trainers", "--gpus="+gpus, "--checkpoint", "--grace=120s", "--env=SAVE_SECONDS="+saveSeconds, "--", "torchrun", script)
	assert.Equal(c.t, gpus, c.await("training"), "there is a process for each GPU")
	c.allot("wait", c.allot("submit", "--team=owners", "--gpus=4", "--", "true"))
	return id
}

func TestBareTorchrunSpansNodesAndResumesAfterAPreemption(t *testing.T) {
	c := start(t)
	id := c.trainAndPreempt("3", "0")
	assert.Equal(t, c.await("saved"), c.await("resumed"))
	assert.Equal(t, "1.000", c.await("result"), "the mean of the ranks 0, 1 and 2")

	var job api.Job
	require.NoError(t, json.Unmarshal([]byte(c.allot("wait", "--json", id)), &job))
	assert.Len(t, job.Nodes, 2)
	assert.Equal(t, []int{2, 1}, []int{job.Attempt, job.Preemptions})
}

func TestSlowCheckpointCompletesWhereTorchrunAllows(t *testing.T) {
	help, err := exec.Command("torchrun", "--help").Output()
	require.NoError(t, err)
	c := start(t)
	c.trainAndPreempt("1", "60")
	if saved := filepath.Join(c.dir, "saved"); strings.Contains(string(help), "--shutdown-timeout") {
		assert.FileExists(t, saved)
	} else {
		assert.NoFileExists(t, saved, "this torchrun kills its workers after 30 s")
	}
}
