package e2e

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/services/agent/gpu/gputest"
	"github.com/allotproject/allot/test/rig"
)

// measuredCluster has a node that samples often, and overhears its samples and measurements.
type measuredCluster struct {
	stubCluster
	samples atomic.Int64

	mu    sync.Mutex
	spans []event.AttemptMeasured
}

func startMeasuredCluster(t *testing.T, teams string) *measuredCluster {
	c := &measuredCluster{stubCluster: startConfiguredStubCluster(t, teams, shuffledGPUs()...)}
	conn, err := nats.Connect(strings.TrimPrefix(c.awaitFile("data/users/_services.env"), "ALLOT_URL="))
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	_, err = conn.Subscribe("allottelemetry.real", func(*nats.Msg) { c.samples.Add(1) })
	require.NoError(t, err)
	_, err = conn.Subscribe("allot.events.>", func(message *nats.Msg) {
		var e event.AttemptMeasured
		if json.Unmarshal(message.Data, &e) == nil && e.Type == "attempt.measured" {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.spans = append(c.spans, e)
		}
	})
	require.NoError(t, err)
	require.NoError(t, conn.Flush())
	return c
}

func (c *measuredCluster) agent() *daemon { return c.stubCluster.agent("--sample-interval", "20ms") }

// awaitSamples keeps changing a GPU's power, since a sample is sent on only if it differs from the last.
func (c *measuredCluster) awaitSamples(n int64) {
	goal := c.samples.Load() + n
	rig.Eventually(c.t, "the node has taken its samples", func() bool {
		c.driver.Change("GPU-d", func(g *gputest.GPU) { g.Watts = (g.Watts + 100) % 700 })
		return c.samples.Load() >= goal
	})
}

func (c *measuredCluster) measured() []event.AttemptMeasured {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.spans)
}

// plant starts a job that repeats some work until it is finished, with a GPU at each of some utilizations.
func (c *measuredCluster) plant(name, work string, utilizations ...int) (id string) {
	id = c.submit(fmt.Sprintf("echo $ALLOT_GPUS > gpus-$ALLOT_JOB_ID; until [ -e end-$ALLOT_JOB_ID ] || [ ! -d %q ]; do %s; done", c.dir, work),
		"--team", "lab", "--name", name, "--gpus", fmt.Sprint(len(utilizations)), "--gpu-models", "Stub 80GB")
	for i, uuid := range strings.Split(c.awaitFile("gpus-"+id), ",") {
		c.driver.Change(uuid, func(g *gputest.GPU) {
			g.Utilization, g.MemoryUtilization, g.Watts = utilizations[i], utilizations[i]/2, 70+5*utilizations[i]
		})
	}
	return id
}

func (c *measuredCluster) finish(id string) {
	c.write("end-"+id, "")
	c.allot("wait", id)
	for uuid := range strings.SplitSeq(c.awaitFile("gpus-"+id), ",") {
		c.driver.Change(uuid, func(g *gputest.GPU) { g.Utilization = 0 })
	}
}

func (c *measuredCluster) causes(id string) (causes []api.WasteCause) {
	for _, finding := range asJSON[api.EfficiencyReport](c.shell, "report", "efficiency", "--job", id).Findings {
		causes = append(causes, finding.Cause)
	}
	return causes
}

const oneTeam = "teams: [{name: lab}]"

func TestPlantedWasteIsNamedAndAHealthyJobIsNot(t *testing.T) {
	t.Parallel()
	c := startMeasuredCluster(t, oneTeam)
	c.agent()
	healthy := c.plant("healthy", "echo accuracy $((i += 1)) max > $ALLOT_METRIC_FILE; sleep 0.05", 95)
	oversized := c.plant("oversized", "echo loss nan > $ALLOT_METRIC_FILE; sleep 0.05", 0, 90)
	spinner := c.plant("spinner", ":", 20)
	rig.Eventually(t, "a job is named while it runs", func() bool { return c.causes(spinner) != nil })
	for _, id := range []string{spinner, oversized, healthy} {
		c.finish(id)
	}

	assert.Empty(t, c.causes(healthy))
	assert.Equal(t, []api.WasteCause{api.WasteUnusedGPUs}, c.causes(oversized))
	assert.Equal(t, []api.WasteCause{api.WasteCPU}, c.causes(spinner))
	report := c.allot("report", "efficiency")
	t.Log("\n" + report)
	assert.Regexp(t, `Job `+oversized+` \(oversized.*unused GPUs.*\n.*1 of its 2 GPUs stayed under 5%`, report)
	assert.NotContains(t, report, "No cause can be told")
	assert.Equal(t, 1, strings.Count(c.allot("logs", oversized), "its value is not a finite number"))
	assert.True(t, slices.ContainsFunc(c.measured(), func(e event.AttemptMeasured) bool {
		return e.Metric.Name == "accuracy" && e.Metric.Rising && e.Metric.Best > 1
	}))

	t.Log("\n" + c.allot("usage", "--by", "job"))
	usage := asJSON[[]api.UsageRow](c.shell, "usage", "--by", "job")
	require.Len(t, usage, 3)
	for _, row := range usage {
		held, _ := row.GPUHours.Float64()
		productive, _ := row.Productive.Float64()
		energy, _ := row.EnergyKWh.Float64()
		assert.True(t, 0 < productive && productive < held, "%+v", row)
		assert.True(t, 0.07*productive < energy && energy < 0.6*held, "%+v", row)
	}
}

func TestAPlateauAndCheckpointOverheadAreNamed(t *testing.T) {
	t.Parallel()
	c := startMeasuredCluster(t, oneTeam)
	c.stubCluster.agent("--sample-interval", "5ms") // a plateau takes five measurements
	flat := c.plant("flat", "echo loss 0.42 > $ALLOT_METRIC_FILE; sleep 0.05", 95)
	saver := c.plant("saver", "echo > $ALLOT_CHECKPOINT_FILE; sleep 0.005", 10)
	for id, cause := range map[string]api.WasteCause{flat: api.WastePlateau, saver: api.WasteCheckpoints} {
		rig.Eventually(t, "it is named", func() bool { return slices.Contains(c.causes(id), cause) })
	}
	report := c.allot("report", "efficiency")
	t.Log("\n" + report)
	assert.Contains(t, report, "its loss has not improved on 0.42")
	assert.Contains(t, report, "of the time while it saved")
	assert.Equal(t, []api.WasteCause{api.WastePlateau}, c.causes(flat))
	c.finish(flat)
	c.finish(saver)
}

func TestASlowLoaderIsNamed(t *testing.T) {
	t.Parallel()
	c := startMeasuredCluster(t, oneTeam)
	var disk syscall.Stat_t
	require.NoError(t, syscall.Stat(c.dir, &disk))
	// Reads that go around the page cache wait for the disk.
	if disk.Dev>>8&0xfff == 0 || exec.Command("dd", "if=/dev/urandom", "of="+c.path("shard"), "bs=1M", "count=32", "oflag=direct").Run() != nil {
		t.Skip("needs a temporary folder on a disk")
	}
	c.agent()
	id := c.plant("loader", "for worker in 1 2 3 4; do dd if=shard of=/dev/null bs=256k iflag=direct status=none & done; wait", 20)
	rig.Eventually(t, "it is named", func() bool { return c.causes(id) != nil })
	c.finish(id)
	t.Log("\n" + c.allot("report", "efficiency", "--job", id))
	assert.Equal(t, []api.WasteCause{api.WasteInput}, c.causes(id))
	require.NotNil(t, c.measured()[0].Stalled.ReadBytes)
	assert.Positive(t, *c.measured()[0].Stalled.ReadBytes)
}

func TestOversizedRunsBringAdviceAndThenNeedAJustification(t *testing.T) {
	t.Parallel()
	c := startMeasuredCluster(t, "teams: [{name: lab}, {name: strict, sizing: {mode: justify}}]")
	c.agent()
	for range 3 {
		id := c.plant("bert", "sleep 0.05", 0, 90, 0)
		c.awaitSamples(25)
		c.finish(id)
	}
	const advice = "your last 3 runs used only 1 of their 3 GPUs, so ask for --gpus 1"
	submit := func(flags ...string) result {
		r := c.try(slices.Concat([]string{"submit", "--name", "bert", "--gpus", "3"}, flags, []string{"--", "true"})...)
		t.Log(r.stderr)
		return r
	}
	advised := submit("--team", "lab")
	assert.Zero(t, advised.status)
	assert.Contains(t, advised.stderr, advice)
	refused := submit("--team", "strict")
	assert.NotZero(t, refused.status)
	assert.Contains(t, refused.stderr, advice)
	justified := submit("--team", "strict", "--justify", "it now uses all three")
	require.Zero(t, justified.status)
	status := c.allot("status", strings.TrimSpace(justified.stdout))
	t.Log("\n" + status)
	assert.Regexp(t, `Advice +`+advice+`\nJustification +it now uses all three`, status)
}

func TestAnAgentsRestartNeitherLosesNorRepeatsMeasurements(t *testing.T) {
	t.Parallel()
	c := startMeasuredCluster(t, oneTeam)
	agent := c.agent()
	id := c.plant("long", "[ -e $ALLOT_METRIC_FILE ] || echo loss 1 > $ALLOT_METRIC_FILE; sleep 0.05", 90)
	c.awaitSamples(5)
	require.Zero(t, agent.end(syscall.SIGTERM))
	stopped := time.Now()
	c.driver.Change(c.awaitFile("gpus-"+id), func(g *gputest.GPU) { g.Utilization = 0 })
	agent = c.agent()
	rig.Eventually(t, "the first agent's sums arrive", func() bool {
		return slices.ContainsFunc(c.measured(), func(e event.AttemptMeasured) bool { return e.To.Before(stopped) && e.Working.Samples > 0 })
	})
	agent.end(syscall.SIGKILL)
	c.agent()
	c.awaitSamples(5)
	c.finish(id)
	rig.Eventually(t, "the last sums arrive", func() bool { return c.measured()[len(c.measured())-1].From.After(stopped) })

	spans, reports := c.measured(), 0
	for i, span := range spans {
		reports += span.Metric.Reports
		assert.True(t, i == 0 || !span.From.Before(spans[i-1].To), "spans overlap")
	}
	assert.Equal(t, 1, reports)
	assert.Zero(t, spans[len(spans)-1].Starting, "its start-up was over")
}

func TestAPastWaitForALimitIsNamed(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.write("cluster.yaml", "teams: [{name: lab, limit: 1}]")
	s.up("--simulate-gpus", "1x4", "--config", "cluster.yaml")
	s.submit("echo > started; " + s.until("go"))
	s.awaitFile("started")
	id := s.submit("true")
	isLimit := func(part api.WaitPart) bool { return part.Reason == api.WaitLimit }
	rig.Eventually(t, "its reason is logged", func() bool { return slices.ContainsFunc(asJSON[api.Explanation](s, "why", id).Waits, isLimit) })
	s.write("go", "")
	s.allot("wait", id)

	why := asJSON[api.Explanation](s, "why", id)
	var sum api.Duration
	for _, part := range why.Waits {
		sum += part.Time
	}
	assert.Equal(t, why.Waited, sum)
	assert.True(t, slices.ContainsFunc(why.Waits, isLimit))
	t.Log("\n" + s.allot("why", id) + "\n" + s.allot("report", "queue"))
	assert.Regexp(t, `lab +2 .*limit \d+%`, s.allot("report", "queue"))
}
