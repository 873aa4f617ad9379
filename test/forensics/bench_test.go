package forensics

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/services/chargeback"
)

// BenchmarkReports asks about a year in which 20 teams ran so many jobs.
func BenchmarkReports(b *testing.B) {
	for _, jobs := range []int{100_000, 1_000_000} {
		b.Run(fmt.Sprint(jobs), func(b *testing.B) {
			books, s := yearOf(b, jobs)
			request := api.ReportRequest{From: "2026-01-01", By: []api.Grouping{api.ByTeam, api.ByTier}}
			b.Run("queue", func(b *testing.B) {
				for b.Loop() {
					report, err := books.Queue(s, s.Time, cluster.Admin, request)
					require.NoError(b, err)
					require.Equal(b, jobs, report.Total.Jobs)
				}
			})
			b.Run("efficiency", func(b *testing.B) {
				for b.Loop() {
					report, err := books.Efficiency(s, s.Time, cluster.Admin, request)
					require.NoError(b, err)
					require.Equal(b, jobs, report.Total.Attempts)
				}
			})
			b.Run("usage", func(b *testing.B) {
				for b.Loop() {
					usage, err := books.Usage(s, s.Time, cluster.Admin, api.UsageRequest{From: request.From})
					require.NoError(b, err)
					require.Len(b, usage.Rows, 20)
				}
			})
		})
	}
}

// yearOf folds each job's events into the books. One job in twenty has a slow loader.
func yearOf(b *testing.B, jobs int) (*chargeback.Books, *state.State) {
	books, err := chargeback.Open(b.TempDir())
	require.NoError(b, err)
	b.Cleanup(books.Close)
	s, now, on := &state.State{}, epoch, event.OnNode{Node: "n0"}
	step, random := 365*24*time.Hour/time.Duration(jobs), rand.New(rand.NewPCG(1, 2))
	fold := func(events ...event.Event) {
		for _, e := range events {
			event.Stamp(e, event.Admission, now)
			e.Head().Seq = s.Seq + 1
			books.Fold(s, e)
			s.Apply(e)
		}
		now = now.Add(time.Duration(random.Int64N(int64(step / 2))))
	}
	fold(&event.NodeRegistered{OnNode: on, Inventory: event.Inventory{Devices: []event.Device{{UUID: "g", Model: "H100"}}}})
	for id := range api.JobID(jobs) {
		attempt, team := event.AttemptID{Job: id + 1, Attempt: 1}, random.IntN(20)
		terms := event.Terms{Name: fmt.Sprint("job-", id), Team: fmt.Sprint("team-", team), GPUs: 1, Kind: api.Training, Tier: api.Tier(2 + random.IntN(3))}
		measured := &event.AttemptMeasured{OnNode: on, AttemptID: attempt, From: now, To: now.Add(step), GPUs: make([]event.GPUMeasured, 1)}
		map[bool]habit{true: slowLoader, false: healthy}[id%20 == 0](0, measured)
		fold(&event.JobAdmitted{Answer: event.Answer{User: fmt.Sprint("user-", team, random.IntN(5))}, Job: attempt.Job, Terms: terms},
			&event.JobWaiting{Job: attempt.Job, Reason: api.WaitCapacity})
		fold(&event.Allocation{Node: on.Node, Assignments: []api.Assignment{{Job: attempt.Job, Attempt: 1, Team: terms.Team, GPUs: []string{"g"}}}})
		fold(&event.AttemptStarted{OnNode: on, AttemptID: attempt})
		fold(measured, &event.AttemptExited{OnNode: on, AttemptID: attempt}, &event.JobFinished{AttemptID: attempt, State: api.Succeeded})
	}
	require.NoError(b, books.Keep([]byte("{}")))
	return books, s
}
