package dcgm

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/services/agent/gpu"
)

func TestPageAddsToTheDriversFigures(t *testing.T) {
	page, err := parse(strings.NewReader(`DCGM_FI_DEV_GPU_UTIL{UUID="woken"} 0
DCGM_FI_DEV_GPU_UTIL{UUID="blank"} 9223372036854775794
DCGM_FI_DEV_GPU_UTIL{UUID="nan"} NaN
DCGM_FI_DEV_GPU_UTIL{UUID="lost"} 0
DCGM_FI_DEV_FB_USED{UUID="woken"} 1
DCGM_FI_DEV_POWER_USAGE{UUID="woken"} 70.6
DCGM_FI_PROF_GR_ENGINE_ACTIVE{UUID="profiled"} 0.42
DCGM_FI_PROF_GR_ENGINE_ACTIVE{UUID="divided",GPU_I_ID="1"} 0.5
`))
	require.NoError(t, err)
	sample := gpu.Sample{
		"woken": {GPUUsage: api.GPUUsage{Utilization: new(90), MemoryUsedMiB: new(4096)}},
		"blank": {}, "nan": {}, "absent": {}, "profiled": {}, "lost": {Broken: true},
		"divided": {Instances: []gpu.Instance{{ID: 1}, {ID: 2}}},
	}
	merged := page.Over(sample)
	assert.Equal(t, api.GPUUsage{Utilization: new(90), MemoryUsedMiB: new(4096), PowerWatts: new(71)}, merged["woken"].GPUUsage)
	assert.Equal(t, new(42), merged["profiled"].Utilization)
	for _, uuid := range []string{"blank", "nan", "absent", "lost", "divided"} {
		assert.Nil(t, merged[uuid].Utilization, uuid)
	}
	assert.Equal(t, new(50.0), merged["divided"].Instances[0].Utilization)
	assert.Nil(t, merged["divided"].Instances[1].Utilization)
	assert.Nil(t, sample["divided"].Instances[0].Utilization, "the driver's sample is left as it was")
}

func TestPagesOfOtherServersAreRefused(t *testing.T) {
	for _, text := range []string{"", "<html>\n", "node_load1 0\n", "# TYPE DCGM_FI_DEV_GPU_UTIL summary\nDCGM_FI_DEV_GPU_UTIL_count 0\n"} {
		_, err := parse(strings.NewReader(text))
		assert.Error(t, err, text)
	}
}

func TestFiguresThatStandStillAreDropped(t *testing.T) {
	var e Exporter
	start := time.Now()
	known := func(after time.Duration, a, b float64) []bool {
		e.take(Page{{metric: power, uuid: "a"}: a, {metric: power, uuid: "b"}: b}, start.Add(after))
		return []bool{e.Page().Knows("a"), e.Page().Knows("b")}
	}
	assert.Equal(t, []bool{false, false}, known(0, 70, 70), "a first page may be of any age")
	assert.Equal(t, []bool{true, true}, known(time.Minute, 71, 71))
	assert.Equal(t, []bool{true, true}, known(2*time.Minute, 72, 71))
	assert.Equal(t, []bool{true, false}, known(4*time.Minute, 73, 71))
	e.take(nil, start.Add(5*time.Minute))
	assert.Empty(t, e.Page())
	assert.Equal(t, []bool{false, false}, known(10*time.Minute, 73, 71), "to answer again is not to be fresh")
}
