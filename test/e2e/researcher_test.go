package e2e

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/test/rig"
)

func TestRunPassesOnOutputAndStatusAndCancelsOnInterrupt(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.up()
	ran := s.try("run", "--", "sh", "-c", "echo hello; exit 5")
	assert.Equal(t, "hello\n", ran.stdout)
	assert.Equal(t, 5, ran.status)

	running := s.start("run", "--", "sh", "-c", "echo begun; "+s.until("never"))
	running.awaitText("begun")
	assert.Equal(t, 1, running.end(syscall.SIGINT))
	assert.Equal(t, api.Cancelled, s.job("2").State)
}

func TestRetriesAndLogsByAttemptAndRank(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.up("--simulate-gpus", "2x1")
	id := s.submit(`echo $ALLOT_ATTEMPT.$ALLOT_NODE_RANK; [ $ALLOT_ATTEMPT = 2 ]`, "--gpus", "2", "--retries", "1")
	assert.Equal(t, 2, asJSON[api.Job](s, "wait", id).Attempt)
	assert.Equal(t, "2.1", s.allot("logs", id, "--attempt", "2", "--rank", "1"))
	assert.Equal(t, 1, s.try("wait", s.submit("false", "--retries", "1")).status)
}

func TestEnvironmentTravelsButStaysOutOfTheLog(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.up()
	const secret = "hunter2-of-the-test"
	id := s.with("MY_TOKEN="+secret).submit(`echo $MY_TOKEN $MODE > seen`, "--env", "MY_*", "--env", "MODE=fast", "--hold")
	stranger := listen(t, s.url())
	stranger.submit(`{"command": ["true"], "env": "` + secret + `"}`)
	stranger.await("job.rejected", 1)
	s.allot("release", id)
	assert.Equal(t, secret+" fast", s.awaitFile("seen"))

	js, err := jetstream.NewWithAPIPrefix(stranger.Conn, "allotjs")
	require.NoError(t, err)
	rig.Eventually(t, "the server holds no copy", func() bool {
		for _, name := range []string{"ALLOT_ENV", "ALLOT_INBOX"} {
			if stream, err := js.Stream(t.Context(), name); err != nil || stream.CachedInfo().State.Msgs > 0 {
				return false
			}
		}
		return true
	})
	searched := 0
	_ = filepath.WalkDir(s.path("data/nats"), func(path string, _ fs.DirEntry, _ error) error {
		if content, err := os.ReadFile(path); err == nil && strings.Contains(path, "ALLOT_LOG") {
			searched += bytes.Count(content, []byte("MY_TOKEN"))
			assert.NotContains(t, string(content), secret)
		}
		return nil
	})
	assert.Positive(t, searched, "the log has the name")
}

func TestArraysAndDependencies(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.up()
	array := s.submit(`echo $ALLOT_ARRAY_INDEX | tee -a indexes; `+s.until("go")+`; [ $ALLOT_ARRAY_INDEX != 7 ]`, "--array", "5-8%2")
	needsAll, anyway := s.submit("true", "--after-ok", array), s.submit("wc -l < indexes", "--after-any", array)
	rig.Eventually(t, "two tasks run", func() bool { return strings.Count(s.read("indexes"), "\n") == 2 })
	assert.Contains(t, s.allot("why", "3"), "its array may run 2 tasks at once")
	assert.Contains(t, s.allot("why", needsAll), "it waits for all of array 1 to succeed")

	s.write("go", "")
	assert.Regexp(t, `^1 of 4 tasks did not succeed.*\nJob 3 failed`, s.try("wait", "--array", array).stderr)
	assert.Equal(t, "5\n6\n7\n8", s.allot("logs", "--array", array))
	assert.Contains(t, s.try("logs", "--array", "2").stderr, "job 2 is a task of array 1")
	assert.Contains(t, s.try("wait", array).stderr, "only the first task")
	assert.Contains(t, s.try("logs", "--attempt", "2", array).stderr, "has had 1 attempt,")
	assert.Contains(t, s.try("wait", needsAll).stderr, "its dependency can never be met: job 3 did not succeed")
	s.allot("wait", anyway)
	assert.Equal(t, "4", s.allot("logs", anyway))
	assert.ElementsMatch(t, []string{"5", "6", "7", "8"}, strings.Fields(s.read("indexes")))
	s.allot("wait", s.submit("true", "--after-ok", "2"))
	assert.Contains(t, s.try("submit", "--after-ok", "99", "true").stderr, "there is no job 99")
}

// It is heavy, so it does not run beside the others.
func TestLargeArrayIsOneRequestAndOneCancel(t *testing.T) {
	s := newShell(t)
	s.up()
	array := s.submit("true", "--array", "1-10000", "--hold")
	// Under the race detector, the services may be too busy with their snapshots to answer in time.
	answered := func(args ...string) (r result) {
		rig.Eventually(t, "the cluster answers", func() bool {
			r = s.try(args...)
			return !strings.Contains(r.stderr, "does not answer")
		})
		return r
	}
	assert.Contains(t, answered("status", "10000", "--json").stdout, `"index":10000`)
	rig.Eventually(t, "the last task has a reason", func() bool {
		return strings.Contains(answered("why", "10000", "--json").stdout, `"waits":[{"reason":"held"`)
	})
	assert.Contains(t, answered("cancel", "--array", array).stderr, "Cancelling 10,000 jobs")
	assert.Equal(t, 1, s.try("wait", "10000").status)
}

func TestChangingFilteringAndCompleting(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.up()
	wide := s.submit(s.until("never"), "--gpus", "64", "--time-limit", "1h", "--name", "wide", "--project", "p", "--label", "lr=3", "--link", "https://tracker.example/1")
	s.submit("true", "--name", "sweep-1", "--hold")
	s.submit("true", "--name", "sweep-2", "--hold")
	s.allot("hold", wide)
	s.allot("update", wide, "--gpus", "2")
	assert.Equal(t, api.WaitHeld, asJSON[api.Explanation](s, "why", wide).Reason)
	s.allot("release", wide)
	rig.Eventually(t, "it runs", func() bool { return s.job(wide).State == api.Running })
	s.allot("update", wide, "--extend", "30m")
	assert.Regexp(t, `(?s)Labels +lr=3.*tracker.example.*Time limit +1h30m`, s.allot("status", wide))
	assert.Contains(t, s.try("update", wide, "--time-limit", "0").stderr, "not taken away")
	s.allot("update", wide, "--time-limit", "0", "--name", s.job(wide).Name)
	assert.Contains(t, s.try("update", wide, "--gpus", "4").stderr, "it is running")

	assert.Len(t, asJSON[[]api.Job](s, "jobs", "--project", "p", "--label", "lr=3", "--state", "running"), 1)
	assert.Contains(t, s.allot("__complete", "logs", ""), "1\twide, running")
	assert.JSONEq(t, `{"jobs": [2, 3]}`, s.allot("cancel", "--name", "sweep-*", "--json"))
	assert.Contains(t, s.try("cancel", "--name", "sweep-*").stderr, "nothing changes")
	none := s.try("jobs", "--team", "defalt")
	assert.Contains(t, none.stderr, `unknown team "defalt" (did you mean "default"?)`)
	assert.Regexp(t, `^ID .*\n$`, none.stdout, "scripts count on the header")
	assert.Equal(t, 2, s.try("jobs", "--state", "busy").status)
	assert.Equal(t, 2, s.try("cancel").status)
}

func TestRequestsBeyondGPUs(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.write("cluster.yaml", "nodes: [{name: n, count: 2, gpus: 4, cpus: 8, memory_mib: 16384}]")
	s.up("--config", "cluster.yaml")
	reason := func(flags ...string) string {
		id := s.submit("true", flags...)
		defer s.allot("cancel", id)
		why := asJSON[api.Explanation](s, "why", id)
		return fmt.Sprint(why.Reason, ": ", why.Summary)
	}
	assert.Contains(t, reason("--gpu-memory", "141G"), "no_node: no present nodes can hold 1 GPU(s) of 141G")
	assert.Contains(t, reason("--node-label", "rack=9"), "no_node")
	assert.Contains(t, reason("--scratch", "900T"), "no_node")
	assert.Contains(t, reason("--memory", "17G"), "no_node")

	alone := s.submit("echo > alone; "+s.until("never"), "--exclusive")
	s.awaitFile("alone")
	assert.Equal(t, 4.0, s.job(alone).GPUs)
	gpuless := s.submit(`echo "[$CUDA_VISIBLE_DEVICES]" > gpuless; `+s.until("never"), "--gpus", "0", "--cpus", "6")
	assert.Equal(t, "[]", s.awaitFile("gpuless"))
	assert.NotEqual(t, s.job(alone).Nodes, s.job(gpuless).Nodes)
	assert.Contains(t, reason("--cpus", "4"), "resources: no node has free what it needs: 1 GPU(s), 4 CPU(s)")
	s.allot("wait", s.submit("true", "--cpus", "2", "--memory", "1G", "--gpu-memory", "80G"))
}
