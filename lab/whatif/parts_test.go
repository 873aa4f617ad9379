package whatif

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/lab/sim"
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/cluster"
)

func TestSlicesAndInstancesAreReplayedAsSuch(t *testing.T) {
	p := newPast(t, "nodes: [{name: a, gpus: 1, gpu_memory: 40G}, {name: m, gpus: 1, mig: 1}]", 0, 10)
	for _, spec := range []api.JobSpec{{MIG: "3g.40gb"}, {MIG: "3g.40gb"}, {MIG: "3g.40gb"}, {GPUs: new(0.5)}, {GPUSlice: 20 << 10}, {GPUs: new(0.5)}} {
		_, err := p.Submit(cluster.Admin, spec, sim.Program{Work: time.Hour})
		require.NoError(t, err)
	}
	s := p.at(10).study()
	s.Alternatives = []Alternative{{Nodes: nodes(t, "+1")}, {Nodes: nodes(t, "-1")}}
	r := answer(t, s)
	require.Equal(t, Waits{Jobs: 6, MeanS: 2 * 3600 / 6, P95S: 3600}, r.column(Really).Waits)
	require.Equal(t, r.column(Really).Waits, r.column(AsItIs).Waits)
	require.Equal(t, r.column(Really).Output, r.column(AsItIs).Output)
	require.EqualValues(t, 3600/6, r.column("A").Waits.MeanS, "the new node is not in MIG mode")
	require.Equal(t, 3, r.column("B").LeftOut.Jobs())
	require.Greater(t, r.column(FIFO).Waits.MeanS, r.column(AsItIs).Waits.MeanS)
}

func TestAPairIsReplayedForTheWorkThatItDid(t *testing.T) {
	p := newPast(t, "{nodes: [{name: n, gpus: 1}], sharing: {enabled: true}}", 0, 5)
	light := &sim.Workload{Counters: api.Counters{Utilization: 30, MemoryUtilization: 10, Memory: 4 << 10}}
	light.Beside = map[*sim.Workload]float64{light: 0.8}
	for _, work := range []time.Duration{4 * time.Hour, 2 * time.Hour} {
		_, err := p.Submit(cluster.Admin, api.JobSpec{Tier: new(api.Opportunistic), Counters: light.Counters}, sim.Program{Work: work, Workload: light})
		require.NoError(t, err)
	}
	s := p.at(5).study()
	require.InDelta(t, 4, s.World.job(1).Program.Work.Hours(), 0.1)
	require.InDelta(t, 2, s.World.job(2).Program.Work.Hours(), 0.1)
	r := answer(t, s)
	require.InDelta(t, 4.5/5, r.column(Really).Utilization, 0.01)
	require.InDelta(t, 5*6, r.column(Really).Output, 1)
	require.Contains(t, r.Notes[0], "Shared a GPU: 2 jobs")
}
