package report

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/lab/replay"
	"github.com/allotproject/allot/lab/trace"
	"github.com/allotproject/allot/pkg/model/cluster"
)

const h = time.Hour

// example has a gang that is preempted once, and a small job that waits inside its team's guarantee.
func example(t *testing.T) *Report {
	start := time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)
	jobs := &trace.Trace{File: "<b>.csv", Jobs: []trace.Job{
		{ID: "1", Team: "a", GPUs: 32, Submitted: start, Duration: 3 * h},
		{ID: "2", Team: "b", GPUs: 8, Submitted: start.Add(h), Duration: 3 * h},
		{ID: "<script>", Team: "b", GPUs: 99, Submitted: start.Add(4 * h)},
	}}
	setup, err := replay.New(cluster.Config{Nodes: []cluster.Node{{Name: "n", Count: new(4), GPUs: 8}}}, jobs)
	require.NoError(t, err)
	leftOut := trace.Omissions{{Reason: "too large", Jobs: 1, First: "<script>"}}
	return New(setup, []replay.Outcome{{Policy: replay.FIFO}, {Policy: replay.Allot, LeftOut: leftOut, Jobs: []replay.Job{
		{Job: &jobs.Jobs[0], Runs: []replay.Run{{End: 2 * h, Lost: h / 2}, {Start: 5 * h, End: 7 * h}}},
		{Job: &jobs.Jobs[1], Arrival: h, Runs: []replay.Run{{Start: 2 * h, End: 5 * h}}},
	}}})
}

func TestFigures(t *testing.T) {
	r := example(t)
	score := r.Policies[1]
	require.Equal(t, Figures{
		Jobs: 2, MeanCompletionS: 19800, MeanWaitS: 9000, P999WaitS: 14400, MaxWaitS: 14400, Gangs: 1, GangMeanWaitS: 14400,
		Preemptions: 1, MostPreemptionsOfAJob: 1, GPUHours: 152, GPUHoursLost: 16, GPUHoursRestarting: 16, LostShare: 0.1053,
	}, score.Figures)
	require.Equal(t, 0.625, score.Utilization)
	require.Equal(t, 1.0, score.Teams[0].GuaranteeKept, "the gang is larger than its guarantee")
	require.Equal(t, 0.75, score.GuaranteeKeptWorstTeam)
	require.Contains(t, r.PolicyTable(), []string{"Mean wait", "-", "9,000 s"})
	require.Equal(t, []string{"allot could not run 1 job: too large (the first is <script>)."}, r.Notes())
}

func TestTimeline(t *testing.T) {
	got := overTime(example(t).outcomes[1].Jobs, 8*h, 4)
	require.Equal(t, timeline{held: []float64{32, 8, 20, 16}, queued: []float64{4, 32, 16, 0}}, got)
}

func TestThePageStandsAloneAndEscapesText(t *testing.T) {
	var page strings.Builder
	require.NoError(t, example(t).WriteHTML(&page))
	require.Equal(t, 5, strings.Count(page.String(), "<svg"))
	require.Contains(t, page.String(), "b under allot: 3,600 s, over 1 job")
	for _, unwanted := range []string{"<script", "<b>", "src=", "href=", "NaN", "Inf", "ZgotmplZ"} {
		require.NotContains(t, page.String(), unwanted)
	}
}
