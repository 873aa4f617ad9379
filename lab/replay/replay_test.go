package replay

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/lab/trace"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/text/document"
)

const twoTeams = "{nodes: [{name: n, count: 2, gpus: 2}], teams: [{name: a, guaranteed: 2}, {name: b, guaranteed: 2}]}"

// traceOf numbers its jobs from 1. Each is written as: team, GPUs, arrival and duration in seconds.
func traceOf(t *testing.T, jobs ...string) *trace.Trace {
	result := &trace.Trace{File: "jobs.csv"}
	for i, text := range jobs {
		job := trace.Job{ID: fmt.Sprint(i + 1), User: "some.one", Line: i + 2}
		var arrival, duration int64
		_, err := fmt.Sscan(text, &job.Team, &job.GPUs, &arrival, &duration)
		require.NoError(t, err)
		job.Submitted, job.Duration = time.Unix(1_800_000_000+arrival, 0), time.Duration(duration)*time.Second
		result.Jobs = append(result.Jobs, job)
	}
	return result
}

func setUp(t *testing.T, file string, jobs ...string) *Setup {
	config, err := document.Parse[cluster.Config]("cluster.yaml", []byte(file))
	require.NoError(t, err)
	s, err := New(config, traceOf(t, jobs...))
	require.NoError(t, err)
	return s
}

func replay(t *testing.T, s *Setup, policy Policy) Outcome {
	finished := 0
	outcome, err := s.Replay(policy, func() { finished++ })
	require.NoError(t, err)
	require.Len(t, outcome.Jobs, finished)
	require.Len(t, s.Trace.Jobs, finished+outcome.LeftOut.Jobs())
	return outcome
}

func runs(t *testing.T, o Outcome) []string {
	var text strings.Builder
	require.NoError(t, o.WriteRuns(&text))
	return strings.Split(strings.TrimSpace(text.String()), "\n")[1:]
}

func TestFIFOIsStrictAndKeepsTeamsApart(t *testing.T) {
	o := replay(t, setUp(t, twoTeams, "a 1 0 100", "a 2 1 50", "a 1 2 0", "b 3 3 10", "b 1 4 10"), FIFO)
	require.Equal(t, []string{"1,0,100,n0/0", "2,100,150,n0/0 n0/1", "3,150,150,n0/0", "5,4,14,n1/0"}, runs(t, o))
	require.Equal(t, trace.Omissions{{Reason: "too large for the team's own nodes", Jobs: 1, First: "4"}}, o.LeftOut)
}

func TestFIFOSplitsANodeOnlyForOddGPUs(t *testing.T) {
	const odd = "{nodes: [{name: n, count: 2, gpus: 2}], teams: [{name: p, guaranteed: 2}, {name: a, parent: p, guaranteed: 1}, {name: b, guaranteed: 2}]}"
	o := replay(t, setUp(t, odd, "p 1 0 9", "a 1 0 9", "b 2 0 9"), FIFO)
	require.Equal(t, []string{"1,0,9,n1/0", "2,0,9,n1/1", "3,0,9,n0/0 n0/1"}, runs(t, o))
}

func TestPoolSkipsWhatDoesNotFit(t *testing.T) {
	o := replay(t, setUp(t, twoTeams, "a 1 0 100", "a 4 1 50", "a 1 2 10", "b 3 3 10"), Pool)
	require.Equal(t, []string{"1,0,100,n0/0", "2,100,150,n0/0 n0/1 n1/0 n1/1", "3,2,12,n0/1", "4,12,22,n1/0 n1/1 n0/1"}, runs(t, o))
}

func TestLimitsHoldAndImpossibleJobsAreCounted(t *testing.T) {
	const limited = "{nodes: [{name: n, gpus: 4}], teams: [{name: a, guaranteed: 2, limit: 2, members: [x], max_time_limit: 5s}, {name: b}]}"
	s := setUp(t, limited, "a 2 0 10", "a 1 1 10", "a 3 2 10", "b 5 3 10")
	for _, policy := range Policies {
		o := replay(t, s, policy)
		require.Equal(t, 9*time.Second, o.Jobs[1].Wait(), policy)
		require.Equal(t, trace.Omissions{
			{Reason: "larger than the team's limit", Jobs: 1, First: "3"}, {Reason: "too large for the cluster", Jobs: 1, First: "4"},
		}, o.LeftOut, policy)
	}
}

func TestTeams(t *testing.T) {
	s := setUp(t, "nodes: [{name: n, gpus: 8}]", "a.b 1 0 0", "a/b 1 0 1", "研究 1 0 1")
	var guarantees []int
	for _, team := range s.Cluster.Teams {
		guarantees = append(guarantees, team.Guaranteed)
	}
	require.Equal(t, []int{3, 3, 2}, guarantees)
	require.Len(t, replay(t, s, Allot).Jobs, 3)

	_, err := New(setUp(t, twoTeams, "a 1 0 1").Cluster, traceOf(t, "a 1 0 1", "other 1 0 1"))
	require.ErrorContains(t, err, `jobs.csv:3: unknown team "other"`)
}

func TestHistoryTeachesOnlyThePast(t *testing.T) {
	s := setUp(t, twoTeams, "a 1 0 50000", "a 1 60000 1")
	s.History = traceOf(t, "a 1 0 50000")
	require.Zero(t, replay(t, s, Allot).Accuracy.WithinTwo)
	s.History = traceOf(t, "a 1 -90000 50000")
	require.Equal(t, 1, replay(t, s, Allot).Accuracy.WithinTwo)
}

func TestTheShareWithoutCheckpointsIsReproducible(t *testing.T) {
	chosen := 0
	for id := range 1000 {
		job := &trace.Job{ID: fmt.Sprint(id)}
		require.True(t, Losses{}.checkpoints(job))
		require.False(t, Losses{NoCheckpoint: 1}.checkpoints(job))
		if !(Losses{NoCheckpoint: 0.3}).checkpoints(job) {
			chosen++
			require.False(t, Losses{NoCheckpoint: 0.5}.checkpoints(job))
		}
	}
	require.InDelta(t, 300, chosen, 45)
}
