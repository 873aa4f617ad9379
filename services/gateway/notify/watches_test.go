package notify

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
)

func TestWatchesFollowLiveWorkAndNotHistory(t *testing.T) {
	var watches Watches
	s, now := &state.State{}, time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	fold := func(writer event.Writer, e event.Event) event.Event {
		event.Stamp(e, writer, now)
		e.Head().Seq = s.Seq + 1
		watches.Fold(s, e)
		s.Apply(e)
		return e
	}
	admit := func() api.JobID {
		admitted := &event.JobAdmitted{Job: s.LastJob + 1}
		admitted.Notify.Channel = "chat"
		fold(event.Admission, admitted)
		return admitted.Job
	}
	finish := func(id api.JobID) event.Event {
		return fold(event.Preemption, &event.JobFinished{AttemptID: event.AttemptID{Job: id}, State: api.Cancelled})
	}
	const perWeek = int(keepEnded / time.Hour)
	long := admit()
	var ends []event.Event
	for i := range 10 * sweepEvery {
		now = now.Add(time.Hour)
		ends = append(ends, finish(admit()))
		require.NotNil(t, watches.Message(ends[max(0, i-perWeek)]), "a message that is a week late")
	}
	assert.LessOrEqual(t, len(watches), perWeek+sweepEvery)
	assert.NotNil(t, watches.Message(finish(long)))
}
