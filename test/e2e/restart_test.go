package e2e

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/test/rig"
)

func TestAcknowledgedJobsRunOnceThroughCrashes(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	const rounds, each = 3, 20
	flags := []string{"--simulate-gpus", "2x4"}
	for round := range rounds {
		cluster := s.up(flags...)
		flags = nil // the folder remembers them
		stranger := listen(t, s.url())
		for i := range each {
			stranger.submit(fmt.Sprintf(`{"dir": %q, "command": ["sh", "-c", "echo $ALLOT_JOB_ID >> runs; sleep 0.2; echo done"]}`, s.dir))
			if i == each/2 {
				rig.Eventually(t, "some jobs run", func() bool { return strings.Count(s.read("runs"), "\n") > round*each })
			}
		}
		cluster.end(syscall.SIGKILL)
	}

	s.up()
	rig.Eventually(t, "all jobs finish", func() bool { return len(asJSON[[]api.Job](s, "jobs")) == 0 })
	var want []string
	for _, job := range asJSON[[]api.Job](s, "jobs", "--all") {
		assert.Equal(t, api.Succeeded, job.State, "job %d: %s", job.ID, job.Reason)
		want = append(want, fmt.Sprint(job.ID))
	}
	assert.Len(t, want, rounds*each)
	assert.ElementsMatch(t, want, strings.Fields(s.read("runs")))
	assert.Equal(t, "done", s.allot("logs", "1"))
}

func TestInterruptStopsJobsAndTheNextStartResumesThem(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	cluster := s.up()
	id := s.submit(`cd $ALLOT_CHECKPOINT_DIR; saved=saved$ALLOT_NODE_RANK
		if [ -e $saved ]; then echo resumed in attempt $ALLOT_ATTEMPT; exit; fi
		trap 'touch $saved; exit 0' TERM; sleep 600 & echo $! > $OLDPWD/child$ALLOT_NODE_RANK; wait`, "--gpus", "16", "--checkpoint")
	children := []string{s.awaitFile("child0"), s.awaitFile("child1")}
	assert.Contains(t, s.try("up").stderr, "already running")

	assert.Zero(t, cluster.end(syscall.SIGINT))
	for _, child := range children {
		assert.False(t, alive(t, child))
	}

	s.up()
	s.allot("wait", id)
	assert.Equal(t, "resumed in attempt 2\nresumed in attempt 2", s.allot("logs", id))
}

func TestJobIsRetriedWhenItsSupervisorIsKilled(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.up()
	id := s.submit(`[ $ALLOT_ATTEMPT = 1 ] || exit 0; sleep 600 & echo $PPID $! > pids; wait`)
	supervisor, child, _ := strings.Cut(s.awaitFile("pids"), " ")
	pid, err := strconv.Atoi(supervisor)
	require.NoError(t, err)
	require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))

	assert.Equal(t, 2, asJSON[api.Job](s, "wait", id).Attempt)
	assert.False(t, alive(t, child))
}

func TestJobsOfNodesThatARestartDropsRunElsewhere(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	cluster := s.up("--simulate-gpus", "2x1")
	id := s.submit(`[ $ALLOT_ATTEMPT = 1 ] || exit 0; echo $$ > pid$ALLOT_NODE_RANK; `+s.until("never"), "--gpus", "2")
	pids := []string{s.awaitFile("pid0"), s.awaitFile("pid1")}
	cluster.end(syscall.SIGKILL)

	s.up("--simulate-gpus", "1x2")
	assert.Equal(t, []string{"n0"}, asJSON[api.Job](s, "wait", id).Nodes)
	assert.False(t, alive(t, pids[0]) || alive(t, pids[1]))
}

func TestOlderLogIsRefusedBesideNewerRecords(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.up().end(syscall.SIGINT)
	require.NoError(t, os.CopyFS(s.path("backup"), os.DirFS(s.path("data/nats"))))
	cluster := s.up()
	s.allot("wait", s.submit("true"))
	cluster.end(syscall.SIGINT)

	require.NoError(t, os.RemoveAll(s.path("data/nats")))
	require.NoError(t, os.Rename(s.path("backup"), s.path("data/nats")))
	assert.Contains(t, s.try("up", "--nats-port", "0", "--http-port", "0").stderr, "knows of jobs that the log does not")
}
