package e2e

import (
	"encoding/json"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/services/agent/gpu/gputest"
	"github.com/allotproject/allot/test/rig"
)

// attemptUsage follows what the node "real" says of its attempts. Call it before the agent starts.
func (c stubCluster) attemptUsage() (await func(job string, want eventlog.AttemptUsage)) {
	conn, err := nats.Connect(c.awaitFile("data/users/_services.env")[len("ALLOT_URL="):])
	require.NoError(c.t, err)
	c.t.Cleanup(conn.Close)
	var latest atomic.Pointer[eventlog.Telemetry]
	latest.Store(&eventlog.Telemetry{})
	_, err = conn.Subscribe("allottelemetry.real", func(message *nats.Msg) {
		var t eventlog.Telemetry
		assert.NoError(c.t, json.Unmarshal(message.Data, &t))
		latest.Store(&t)
	})
	require.NoError(c.t, err)
	require.NoError(c.t, conn.Flush())
	return func(job string, want eventlog.AttemptUsage) {
		c.t.Helper()
		_, err := fmt.Sscan(job+" 1", &want.Job, &want.Attempt)
		require.NoError(c.t, err)
		rig.Eventually(c.t, "the figures of job "+job+" arrive", func() bool { return assert.ObjectsAreEqual(want, latest.Load().Attempt(want.AttemptID)) })
	}
}

func TestAttemptsHaveFiguresOfTheirOwn(t *testing.T) {
	t.Parallel()
	c := startStubCluster(t, gputest.Current)
	awaitUsage := c.attemptUsage()
	c.agent()
	one := c.submit("echo 1/8000 > $ALLOT_PROGRESS_FILE; echo $ALLOT_GPUS > gpu; "+c.until("go"), "--gpu-models", "Stub 80GB")
	two := c.submit("echo 0.25 > $ALLOT_PROGRESS_FILE; "+c.until("go"), "--gpus", "2")
	c.driver.Change(c.awaitFile("gpu"), func(g *gputest.GPU) { g.Utilization, g.UsedMiB = 35, 4096 })
	awaitUsage(one, eventlog.AttemptUsage{Utilization: new(35.0), MemoryUsedMiB: new(4096), Progress: new(1.0 / 8000)})
	awaitUsage(two, eventlog.AttemptUsage{Progress: new(0.25)})
	c.write("go", "")
	c.allot("wait", one)
	c.allot("wait", two)
}
