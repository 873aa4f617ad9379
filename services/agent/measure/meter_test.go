package measure

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/services/agent/measure/counters"
)

var (
	start = time.Date(2026, 1, 5, 10, 0, 0, 0, time.UTC)
	rate  = counters.PerSecond
)

func newMeter(gpus ...string) *Meter { return &Meter{GPUs: gpus, Last: start, Longest: time.Minute} }

// add takes a sample five seconds after the last, with GPUs at these utilizations.
func add(m *Meter, s Sample, utilizations ...int) bool {
	s.At = m.Last.Add(5 * time.Second)
	for _, u := range utilizations {
		s.GPUs = append(s.GPUs, api.GPUUsage{Utilization: new(u)})
	}
	return m.Add(s)
}

func n(figure int64) *int64 { return &figure }

func TestTheBusiestGPUPutsASampleInItsPhase(t *testing.T) {
	m := newMeter("b", "a")
	add(m, Sample{Use: counters.Use{Written: rate(50e6)}}, 4, 0)
	add(m, Sample{Use: counters.Use{Written: rate(50e6)}, Checkpointed: true}, 0, 70)
	add(m, Sample{Use: counters.Use{Written: rate(10e6)}}, 0, 0)
	add(m, Sample{Checkpointed: true}, 0, 20)
	add(m, Sample{Use: counters.Use{Written: rate(9e6), CPUs: rate(2), Thread: rate(0.9), Memory: 1<<20 + 1}}, 0, 0)
	add(m, Sample{GPUs: make([]api.GPUUsage, 2)})
	assert.Equal(t, &event.AttemptMeasured{
		From: start, To: start.Add(30 * time.Second), Samples: 6, PeakMemoryMiB: 2,
		GPUs: []event.GPUMeasured{{UUID: "b", SampledMS: 25000, BusyMS: n(200)}, {UUID: "a", SampledMS: 25000, BusyMS: n(4500)}},
		Phases: event.Phases{
			Starting: event.Phase{Samples: 1, MS: 5000, BusyMS: 200, WrittenBytes: n(250e6)},
			Working:  event.Phase{Samples: 1, MS: 5000, BusyMS: 3500, WrittenBytes: n(250e6)},
			Saving:   event.Phase{Samples: 2, MS: 10000, BusyMS: 1000, WrittenBytes: n(100e6)},
			Stalled:  event.Phase{Samples: 1, MS: 5000, WrittenBytes: n(45e6), CPUMS: n(10000), ThreadMS: n(4500)},
		},
	}, m.Cut())
}

func TestSpansFollowEachOtherAndStartUpEndsOnce(t *testing.T) {
	m := newMeter("a")
	for i := 1; i <= SpanSamples; i++ {
		require.Equal(t, i == SpanSamples, add(m, Sample{}, 90))
	}
	first := m.Cut()
	assert.Nil(t, m.Cut(), "nothing was sampled since")
	add(m, Sample{}, 0)
	second := m.Cut()
	assert.Equal(t, first.To, second.From)
	assert.Equal(t, event.Phases{Stalled: event.Phase{Samples: 1, MS: 5000}}, second.Phases)
}

func TestAGPUsFiguresCoverOnlyWhatWasSampled(t *testing.T) {
	m := newMeter("a")
	add(m, Sample{GPUs: []api.GPUUsage{{MemoryUtilization: new(40), PowerWatts: new(300), MemoryUsedMiB: new(900)}}})
	m.Add(Sample{At: m.Last.Add(time.Hour), GPUs: []api.GPUUsage{{MemoryUtilization: new(10), PowerWatts: new(100), MemoryUsedMiB: new(700)}}})
	m.Add(Sample{At: m.Last.Add(-time.Second), GPUs: []api.GPUUsage{{PowerWatts: new(999)}}})
	e := m.Cut()
	assert.Equal(t, []event.GPUMeasured{{UUID: "a", SampledMS: 65000, MemoryBusyMS: n(8000), Joules: n(7500), PeakMemoryMiB: 900}}, e.GPUs)
	assert.Zero(t, e.Phases)
}

func TestASpanWithoutAFigureIsNoEvent(t *testing.T) {
	m := newMeter("simulated")
	add(m, Sample{GPUs: make([]api.GPUUsage, 1)})
	assert.Nil(t, m.Cut())
	m.Report(event.Metric{Name: "loss", Reports: 1})
	assert.Nil(t, m.Cut(), "it was never sampled")
}

func TestTheLargerMeasureOfIOStallsAndTheFullestLinkCount(t *testing.T) {
	ethernet, infiniband, virtual := counters.Link{Name: "eth0", Speed: 1e9}, counters.Link{Name: "mlx5_0/1", Speed: 50e9}, counters.Link{Name: "eth1"}
	machine := counters.Machine{Reads: rate(10), ReadMS: rate(300), Links: map[counters.Link]counters.Rate{ethernet: rate(9e8), infiniband: rate(5e9), virtual: rate(6e9)}}
	m := newMeter("a")
	add(m, Sample{Use: counters.Use{IOStall: rate(0.4), Blocked: rate(1)}, Machine: machine}, 10)
	add(m, Sample{Use: counters.Use{IOStall: rate(0.4), Blocked: rate(0)}, Machine: machine}, 10)
	add(m, Sample{Use: counters.Use{IOStall: rate(0.1), Blocked: rate(0)}}, 90)
	e := m.Cut()
	assert.Equal(t, event.Phase{Samples: 2, MS: 10000, BusyMS: 1000, IOStallMS: n(5000), Reads: n(100), ReadMS: n(3000), NetworkBytes: n(9e9)}, e.Stalled)
	assert.Equal(t, n(500), e.Working.IOStallMS)
	assert.Equal(t, ethernet.Speed, e.LinkBytesPerSecond)
}

func TestASpanKeepsTheBestOfTheLatestMetric(t *testing.T) {
	m := newMeter()
	best := func(lines ...string) event.Metric {
		for _, line := range lines {
			value, err := ParseMetric(line)
			require.NoError(t, err)
			m.Report(value)
		}
		add(m, Sample{})
		return m.Cut().Metric
	}
	assert.Equal(t, event.Metric{Name: "loss", Best: -0.2, Reports: 3}, best("loss 0.5\n", "loss 9\nloss -2e-1 min\n\n", "loss 0.3"))
	assert.Equal(t, event.Metric{Name: "val/top-1", Rising: true, Best: 0.9, Reports: 2}, best("loss 7", "val/top-1 0.9 max", "val/top-1 0.8 max"))
}

func TestOddMetricsAreRefused(t *testing.T) {
	for text, cause := range map[string]string{
		"loss nan": "finite", "loss -Inf": "finite", "loss 1e999": "finite", "loss tensor(0.4)": "finite",
		"0.42": "like", "loss 1 up": "like", "val loss 0.4": "like",
		"\x1b[2J 1": "name", "\xff 1": "name", strings.Repeat("x", 65) + " 1": "name",
	} {
		_, err := ParseMetric(text)
		assert.ErrorContains(t, err, cause, text)
	}
	value, err := ParseMetric(" \n")
	require.NoError(t, err)
	assert.Zero(t, value)
}
