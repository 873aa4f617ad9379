package eventlog_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/test/rig/natstest"
)

func TestIdleNodeSendsOneSampleAMinute(t *testing.T) {
	log := natstest.Open(t)
	none, err := log.LatestTelemetry(t.Context())
	require.NoError(t, err)
	assert.Empty(t, none)
	sent, err := log.Conn().SubscribeSync("allottelemetry.n0")
	require.NoError(t, err)

	feed := log.NewTelemetryFeed()
	offer := func(second int, usage api.GPUUsage) {
		feed.Offer(eventlog.Telemetry{Node: "n0", Time: time.Unix(int64(second), 0), GPUs: map[string]api.GPUUsage{"GPU-a": usage}})
	}
	for second := 0; second < 180; second += 5 {
		offer(second, api.GPUUsage{Utilization: new(0), PowerWatts: new(70 + second%7)})
	}
	offer(176, api.GPUUsage{Utilization: new(1), PowerWatts: new(70)})
	offer(177, api.GPUUsage{PowerWatts: new(70)})
	require.NoError(t, log.Conn().Flush())
	count, _, err := sent.Pending()
	require.NoError(t, err)
	assert.Equal(t, 3+2, count, "one a minute, a sign of life, and a figure that became unknown")

	assert.Eventually(t, func() bool {
		latest, err := log.LatestTelemetry(t.Context())
		return err == nil && latest["n0"].Time.Unix() == 177
	}, time.Minute, 10*time.Millisecond)
}
