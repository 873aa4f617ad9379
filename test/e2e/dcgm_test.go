package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/services/agent/gpu/gputest"
	"github.com/allotproject/allot/test/rig"
)

// mockExporter knows that GPU-b is busy, and that GPU-a's MIG instance at 4 is idle.
type mockExporter struct {
	url          string
	frozen, down atomic.Bool
	scrapes      atomic.Int64
}

func startExporter(t *testing.T) *mockExporter {
	e := &mockExporter{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		energy := e.scrapes.Add(1)
		if e.down.Load() || r.URL.Path != "/metrics" {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		if e.frozen.Load() {
			energy = 0
		}
		fmt.Fprintf(w, `# TYPE DCGM_FI_DEV_GPU_UTIL gauge
DCGM_FI_DEV_GPU_UTIL{gpu="3",UUID="GPU-b"} 64
# TYPE DCGM_FI_PROF_GR_ENGINE_ACTIVE gauge
DCGM_FI_PROF_GR_ENGINE_ACTIVE{gpu="1",UUID="GPU-a",GPU_I_PROFILE="3g.40gb",GPU_I_ID="9"} 0.000000
# TYPE DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION counter
DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION{gpu="3",UUID="GPU-b"} %[1]d
DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION{gpu="1",UUID="GPU-a",GPU_I_PROFILE="3g.40gb",GPU_I_ID="9"} %[1]d
`, energy)
	}))
	t.Cleanup(server.Close)
	e.url = server.URL
	return e
}

func TestExportersFiguresCountOnlyWhileTheyAreFresh(t *testing.T) {
	t.Parallel()
	c, exporter := startMIGCluster(t, gputest.Instance{Profile: "3g.40gb", Start: 4, Compute: 3}), startExporter(t)
	exporter.frozen.Store(true)
	awaitUsage := c.attemptUsage()
	c.agent("--dcgm-exporter", exporter.url)
	rig.Eventually(t, "it has been asked again", func() bool { return exporter.scrapes.Load() > 2 })
	id := c.onInstance("job", "3g.40gb")
	unknown := eventlog.AttemptUsage{MemoryUsedMiB: new(0)}
	awaitUsage(id, unknown)

	exporter.frozen.Store(false)
	awaitUsage(id, eventlog.AttemptUsage{MemoryUsedMiB: new(0), Utilization: new(0.0)})
	rig.Eventually(t, "a sign of life from either source counts", func() bool { return assert.ObjectsAreEqual(new(64), c.gpu("GPU-b").Utilization) })

	exporter.down.Store(true)
	awaitUsage(id, unknown)
	c.finish("job", id)
}
