package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/test/rig"
)

func TestPublishedJobsAllRunAndNeverShareAGPU(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.up("--simulate-gpus", "20x8")
	stranger := listen(t, s.url())
	require.NoError(t, os.Mkdir(s.path("held"), 0o700))

	// Each process locks its GPUs with directories, so a real overlap fails the job whatever the stream says.
	const script = `set -e; cd %s; gpus=$(echo $ALLOT_GPUS | tr , ' '); mkdir $gpus; sleep %.2f; rmdir $gpus`
	const jobs = 150
	random, sizes := rand.New(rand.NewPCG(1, 2)), map[int]int{}
	for id := 1; id <= jobs; id++ {
		sizes[id] = []int{1, 1, 1, 1, 2, 4, 7, 8, 8, 12, 16, 32}[random.IntN(12)]
		body := fmt.Sprintf(`{"gpus": %d, "command": ["sh", "-c", %q]}`, sizes[id], fmt.Sprintf(script, s.path("held"), random.Float64()/2))
		require.NoError(t, stranger.Publish("allot.jobs.admin.submit", []byte(body)))
	}

	for _, finished := range stranger.await("job.finished", jobs) {
		assert.Equal(t, "succeeded", finished.State, "job %d: %s", finished.Job, finished.Reason)
	}
	assert.Equal(t, sizes, stranger.checkNoGPUHeldTwice())
	assert.Len(t, asJSON[[]api.Job](s, "jobs", "--all"), jobs)
}

func TestBadMessagesAreRejectedAndStallNothing(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.up()
	stranger := listen(t, s.url())

	bad := []struct{ body, reason string }{
		{`{"command": ["true"`, "not valid JSON"},
		{``, "empty"},
		{"\xff\xfe\xfd", "not"},
		{strings.Repeat("[", 100_000), "not valid JSON"},
		{`{"name": "typo", "key": "k", "gpu": 2, "command": ["true"]}`, `unknown field "gpu" (did you mean "gpus"?)`},
		{`{"team": "nobody", "command": ["true"]}`, `team: unknown team "nobody" (choose from default)`},
		{`{"gpus": -1, "command": ["true"]}`, "gpus: got -1"},
		{`{"name": "big", "command": ["` + strings.Repeat("x", 300<<10) + `"]}`, "over the size limit of 256 KiB"},
	}
	for _, job := range bad {
		stranger.submit(job.body)
	}
	require.NoError(t, stranger.Publish("allot.jobs.admin.cancel", []byte(`{"job": "seven"}`)))
	rejections := stranger.await("job.rejected", len(bad))
	for i, job := range bad {
		assert.Contains(t, rejections[i].Reason, job.reason)
	}
	assert.Equal(t, []string{"typo", "k", "big"}, []string{rejections[4].Name, rejections[4].Key, rejections[7].Name})
	assert.Contains(t, stranger.await("request.rejected", 1)[0].Reason, "job: want a whole number")

	// The largest jobs allowed, of a character that JSON encoders like to escape, all on one node at once.
	argument := `"` + strings.Repeat("<", 120<<10) + `"`
	for range 8 {
		stranger.submit(`{"command": ["true", ` + argument + `, ` + argument + `]}`)
	}
	for _, finished := range stranger.await("job.finished", 8) {
		assert.Equal(t, "succeeded", finished.State, finished.Reason)
	}
	assert.Len(t, s.job("1").Command, 3)
}

func TestSecondJobWithAKeyIsTheFirst(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.up()
	stranger := listen(t, s.url())
	stranger.submit(`{"key": "once", "command": ["true"]}`)
	stranger.submit(`{"key": "once", "command": ["false"]}`)

	duplicate := stranger.await("job.duplicate", 1)[0]
	assert.Equal(t, 1, duplicate.Job)
	assert.Equal(t, "once", duplicate.Key)
	assert.Equal(t, "1", s.submit("false", "--key", "once"))
	s.allot("wait", "1")
	assert.Len(t, asJSON[[]api.Job](s, "jobs", "--all"), 1)
}

func TestServerChecksWhoPublishes(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.up()
	info, err := os.Stat(s.path("data/env"))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())

	_, address, _ := strings.Cut(s.url(), "@")
	_, err = nats.Connect(address)
	assert.ErrorIs(t, err, nats.ErrAuthorization)

	denied := make(chan error, 1)
	admin := listen(t, s.url(), nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { denied <- err }))
	for _, subject := range []string{"allot.jobs.someone.submit", "allot.allocations.n0", "allot.events.job.finished", "allotlog.solver.allocations.n0"} {
		require.NoError(t, admin.Publish(subject, []byte(`{"command": ["true"]}`)))
		rig.Eventually(t, subject+" is denied", func() bool { return len(denied) > 0 })
		assert.ErrorIs(t, <-denied, nats.ErrPermissionViolation)
	}
}
