package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/services/agent/gpu/gputest"
	"github.com/allotproject/allot/test/rig"
)

// watchedCluster has a node whose GPUs, GPU-0 and on, are idle until the test says otherwise.
type watchedCluster struct {
	stubCluster
	gpus int
}

func startWatched(t *testing.T, gpus int, file string) watchedCluster {
	var devices []gputest.GPU
	for i := range gpus {
		devices = append(devices, gputest.GPU{UUID: fmt.Sprint("GPU-", i), Bus: i + 1, Minor: i, Watts: 70})
	}
	c := watchedCluster{startConfiguredStubCluster(t, file, devices...), gpus}
	c.agent()
	return c
}

// onStub runs a script on all the stub's GPUs.
func (c watchedCluster) onStub(script string, flags ...string) string {
	return c.submit(script, onStub(append(flags, "--gpus", fmt.Sprint(c.gpus))...)...)
}

// use sets the figures of the first so many GPUs.
func (c watchedCluster) use(gpus, utilization, watts int) {
	for i := range gpus {
		c.driver.Change(fmt.Sprint("GPU-", i), func(g *gputest.GPU) { g.Utilization, g.Watts = utilization, watts })
	}
}

func (c watchedCluster) awaitFlags(id string, kinds ...api.FlagKind) []api.Flag {
	c.t.Helper()
	var job api.Job
	rig.Eventually(c.t, fmt.Sprint("job ", id, " runs with the flags ", kinds), func() bool {
		job = c.job(id)
		return job.State == api.Running && slices.EqualFunc(job.Flags, kinds, func(f api.Flag, kind api.FlagKind) bool { return f.Kind == kind })
	})
	return job.Flags
}

func TestIdleNotebookIsWarnedAndReclaimedForAWaitingJob(t *testing.T) {
	t.Parallel()
	posts := make(chan string, 100)
	chat := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var body struct{ Text string }
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&body))
		posts <- body.Text
	}))
	t.Cleanup(chat.Close)
	c := startWatched(t, 1, fmt.Sprintf("idle: {kinds: [{kind: interactive, after: 1s, notice: 2s}]}\nnotifications: {webhooks: [{name: chat, url: %q}]}", chat.URL))
	madeUp := c.submit("echo 1/2 > $ALLOT_PROGRESS_FILE; "+c.until("never"), "--kind", "interactive", "--gpu-models", asJSON[[]api.Node](c.shell, "nodes")[0].GPUs[0].Model)
	c.awaitFlags(madeUp)
	notebook := c.onStub("trap 'echo saved; exit' TERM; "+c.until("never"), "--kind", "interactive", "--notify", "chat", "--notify-on", "warning")
	waiting := c.onStub("echo $ALLOT_GPUS")

	c.allot("wait", waiting)
	assert.Equal(t, "GPU-0", c.allot("logs", waiting))
	assert.Equal(t, api.Failed, c.job(notebook).State)
	assert.Contains(t, c.allot("why", notebook), "it was stopped as idle: its GPU was under 5%")
	warning := `its GPU was under 5% for \w+; it will be stopped at .* "allot extend 2"`
	assert.Regexp(t, warning, c.allot("logs", notebook))
	assert.Contains(t, c.allot("logs", notebook), "saved")
	rig.Eventually(t, "the notification arrives", func() bool { return len(posts) > 0 })
	assert.Regexp(t, warning, <-posts)

	assert.Equal(t, api.Running, c.job(madeUp).State, "a made-up GPU has no figures, so it is never idle")
	assert.Empty(t, c.job(madeUp).Flags)
}

func TestWarnedJobIsSparedByWakingOrByAnExtension(t *testing.T) {
	t.Parallel()
	c := startWatched(t, 1, "idle: {after: 1s, notice: 1h, max_extension: 3h}")
	id := c.onStub(c.until("done"))
	warning := c.awaitFlags(id, api.FlagIdle)[0].Text
	for _, command := range [][]string{{"status", id}, {"why", id}, {"jobs"}} {
		r := c.try(command...)
		assert.Contains(t, r.stdout+r.stderr, warning, command)
	}

	c.use(1, 60, 400)
	c.awaitFlags(id)
	c.use(1, 0, 70)
	stop := c.awaitFlags(id, api.FlagIdle)[0].StopAt

	assert.Contains(t, c.allot("extend", id), "will not be stopped for idleness before")
	job := c.job(id)
	assert.Empty(t, job.Flags)
	assert.Equal(t, "2h0m0s", job.SparedUntil.Sub(stop).String())
	assert.Contains(t, c.try("extend", id, "--by", "2h").stderr, "has 1h of that left")
	c.write("done", "")
	assert.Equal(t, 1, asJSON[api.Job](c.shell, "wait", id).Attempt)
}

func TestWarningOutlastsACrashOfTheControlPlane(t *testing.T) {
	t.Parallel()
	s := newShell(t).with(gputest.Build(t, gputest.Current, gputest.GPU{UUID: "GPU-0", Bus: 1, Watts: 70}).Variable())
	s.write("cluster.yaml", "idle: {after: 1s, notice: 1h}")
	up, c := s.up("--config", "cluster.yaml"), watchedCluster{stubCluster{shell: s}, 1}
	id := c.onStub(c.until("done"))
	before := c.awaitFlags(id, api.FlagIdle)
	c.awaitOutput(id, before[0].Text)

	up.end(syscall.SIGKILL)
	s.up()
	rig.Eventually(t, "the figures arrive", func() bool { return asJSON[[]api.Node](s, "nodes")[0].Sampled.After(before[0].Since) })
	assert.Equal(t, before, c.job(id).Flags)
	c.write("done", "")
	c.allot("wait", id)
	assert.Equal(t, 1, strings.Count(c.allot("logs", id), before[0].Text))
}

func TestHungAndUnderusedJobsAreFlaggedAndRunOn(t *testing.T) {
	t.Parallel()
	c := startWatched(t, 8, "idle: {after: 1s, notice: 1h, hung_after: 1s}")
	c.use(8, 100, 110)
	id := c.onStub(c.until("done"))
	c.awaitFlags(id, api.FlagHung)
	c.awaitOutput(id, "it looks hung")
	assert.Contains(t, c.allot("jobs"), "(hung)")

	c.use(8, 100, 600)
	c.awaitFlags(id)

	for i := 1; i < 8; i++ {
		c.driver.Change(fmt.Sprint("GPU-", i), func(g *gputest.GPU) { g.Utilization, g.Watts = 0, 70 })
	}
	c.awaitOutput(id, "it left 7 of its 8 GPUs under 5%")
	assert.Contains(t, c.allot("jobs"), "(underused)")
	c.write("done", "")
	require.Equal(t, 1, asJSON[api.Job](c.shell, "wait", id).Attempt)
}
