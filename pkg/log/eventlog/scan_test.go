package eventlog_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/test/rig/natstest"
)

func TestScanGivesEveryEventInOrder(t *testing.T) {
	const batches, size = 3, 700
	log, fence := natstest.Open(t), eventlog.Fence{Writer: event.Solver}
	for batch := range batches {
		var events []event.Event
		for i := range size {
			events = append(events, &event.JobWaiting{Job: api.JobID(batch*size + i + 1)})
		}
		var err error
		fence.Last, err = log.Append(t.Context(), fence, stamped(event.Solver, events...))
		require.NoError(t, err)
	}
	seen := 0
	require.NoError(t, eventlog.Scan(t.Context(), log.Conn(), 1, func(e event.Event, last uint64) {
		seen++
		require.EqualValues(t, seen, e.(*event.JobWaiting).Job)
		require.EqualValues(t, batches*size, last)
	}))
	require.Equal(t, batches*size, seen)
}
