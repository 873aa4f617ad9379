package reclamation_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/model/event"
)

func onEight(t *testing.T) *bench {
	b := newBench(t, "nodes: [{name: n, gpus: 8}]")
	b.start(api.JobSpec{GPUs: new(8.0)})
	return b
}

func TestJobThatUsesOneOfEightIsFlaggedOnceAndRunsOn(t *testing.T) {
	b := onEight(t)
	b.show(time.Minute, working)
	b.show(time.Minute, working, working, working, idle)
	b.show(10*time.Hour, working, idle)
	b.expect("2h2m job 1 underused")
	require.Equal(t, "it left 7 of its 8 GPUs under 5% for 2h", b.State().Job(1).Attempt.Flag(api.FlagUnderused).Text)

	b.show(time.Hour, working)
	b.expect("10h2m job 1 not underused")
}

func TestJobWhoseGPUsWakeOneByOneIsNotUnderused(t *testing.T) {
	b := onEight(t)
	b.show(time.Minute, working)
	b.show(125*time.Minute, idle)
	b.show(time.Minute, working, idle)
	b.show(time.Hour, working)
	b.expect("2h1m job 1 idle", "2h6m job 1 not idle")
}

func TestHungJobIsFlaggedAndRunsOn(t *testing.T) {
	b := onEight(t)
	b.show(time.Hour, working)
	b.show(5*time.Hour, idle, spinning) // the others wait for the first
	b.show(time.Hour, working)
	b.expect("1h30m job 1 hung", "6h job 1 not hung")
}

func TestProgressIsProofOfLife(t *testing.T) {
	b, done := onEight(t), 0.0
	report := func(step float64) func() []eventlog.AttemptUsage {
		return func() []eventlog.AttemptUsage {
			done += step
			return []eventlog.AttemptUsage{{AttemptID: event.AttemptID{Job: 1, Attempt: 1}, Progress: new(done)}}
		}
	}
	for _, step := range []float64{1e-6, 0, 1e-6} {
		b.own = report(step)
		b.show(time.Hour, spinning)
	}
	b.expect("1h29m job 1 hung", "2h job 1 not hung")
}

func TestHealthyJobsAreLeftAlone(t *testing.T) {
	for name, turns := range map[string][][]api.GPUUsage{
		"flat out":                 {{working}},
		"light":                    {{light}},
		"in bursts":                {{working}, {idle}, {idle}, {idle}},
		"with long collectives":    {{working}, {spinning}},
		"on its GPUs in turn":      {{working, idle}, {idle, working}},
		"with one rank at work":    {{working, spinning}},
		"with no figure for power": {{{Utilization: new(100)}}},
		"with few figures":         {{working, unknown}},
	} {
		t.Run(name, func(t *testing.T) {
			b := onEight(t)
			for turn := range 24 {
				b.show(25*time.Minute, turns[turn%len(turns)]...)
			}
			b.expect()
		})
	}
}
