package gateway

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/projection"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
)

// scattered has two arrays with a job between them, and tasks in every place: stored, finished, in a window, and in groups.
func scattered(t *testing.T) (*gateway, *state.State) {
	db, err := projection.Open(t.TempDir(), "jobs", archiveSchema)
	require.NoError(t, err)
	t.Cleanup(func() { db.Close() })
	g, s := &gateway{archive: archive{db: db, finished: map[api.JobID]*record{}}}, &state.State{}
	apply := func(e event.Event) {
		e.Head().Seq = s.Seq + 1
		g.Fold(s, e)
		s.Apply(e)
	}
	for _, tasks := range []int{1000, 0, 700} {
		apply(&event.JobAdmitted{Job: s.LastJob + 1, Array: api.Array{First: 1, Count: tasks}})
	}
	change := api.Change{Name: "odd"}
	for id := api.JobID(101); id < s.LastJob; id += 2 {
		change.Jobs = append(change.Jobs, id)
	}
	apply(&event.JobChanged{Change: change})
	for _, step := range []api.JobID{7, 5} {
		require.NoError(t, g.Keep([]byte("snapshot")))
		for id := s.LastJob; id > 0; id -= step {
			apply(&event.JobFinished{AttemptID: event.AttemptID{Job: id}, State: api.Cancelled})
		}
	}
	return g, s
}

func TestPagesListEachJobOnceInEitherOrder(t *testing.T) {
	g, s := scattered(t)
	for _, request := range []api.JobsRequest{{}, {All: true}, {All: true, JobFilter: api.JobFilter{Array: 1002}}, {JobFilter: api.JobFilter{Name: "odd"}}} {
		wanted := func(r *record) bool {
			job := s.Job(r.ID)
			return is(request.Array, r.Array) && (request.All || job != nil && is(request.Name, job.Name))
		}
		var want []api.JobID
		for id := api.JobID(1); id <= s.LastJob; id++ {
			r, err := g.record(s, id)
			require.NoError(t, err)
			if wanted(r) {
				want = append(want, id)
			}
		}
		require.Greater(t, len(want), 500)
		for _, request.Newest = range []bool{false, true} {
			var got []api.JobID
			for page := request; len(got)%100 == 0 && len(got) < len(want); page.After = got[len(got)-1] {
				require.NoError(t, g.each(s, page, wanted, func(r *record) bool { got = append(got, r.ID); return len(got)%100 != 0 }))
			}
			assert.Equal(t, want, got, "%+v", request)
			slices.Reverse(want)
		}
	}
}

func TestAChangeOfManyTasksIsInTheirTimelinesWithoutARecordForEach(t *testing.T) {
	g, s := scattered(t)
	const changed = 4
	for id, events := range map[api.JobID][]uint64{997: {changed}, 998: nil} {
		task, err := g.record(s, id)
		require.NoError(t, err)
		assert.Equal(t, events, task.Events)
		assert.Equal(t, int(id), task.Index)
	}
	assert.Empty(t, g.history.Jobs[997])
	assert.LessOrEqual(t, len(g.history.Jobs), 1)
}
