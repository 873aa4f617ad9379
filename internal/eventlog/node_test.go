package eventlog_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/eventlog"
	"github.com/allotproject/allot/internal/natstest"
	"github.com/allotproject/allot/pkg/api"
)

func TestAllocationsAreFoundBehindStrayMessages(t *testing.T) {
	log, ctx := natstest.Open(t), t.Context()
	litter := func(count int) {
		for range count {
			_, err := log.Conn().RequestWithContext(ctx, "allotlog.solver.allocations.n0", []byte(`{"stream": "ALLOT_INBOX", "seq": 1}`))
			require.NoError(t, err)
		}
	}
	allocate := func() uint64 {
		fence, err := log.Fence(ctx, event.Solver)
		require.NoError(t, err)
		e := &event.Allocation{Node: "n0", Assignments: []api.Assignment{}}
		event.Stamp(e, event.Solver, time.Now())
		seq, err := log.Append(ctx, eventlog.Fence{Writer: event.Solver, Last: fence.Last}, []event.Event{e})
		require.NoError(t, err)
		return seq
	}
	litter(1)
	none, err := log.LatestAllocation(ctx, "n0")
	require.NoError(t, err)
	assert.Nil(t, none)

	allocate()
	latest := allocate()
	litter(100)
	seen := make(chan uint64, 10)
	go func() { _ = log.FollowAllocations(ctx, "n0", func(e *event.Allocation) { seen <- e.Seq }) }()
	assert.Equal(t, latest, <-seen)
	next := allocate()
	assert.Equal(t, next, <-seen)
}
