package eventlog_test

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/test/rig/natstest"
)

func TestAStuckFollowerHoldsUpNoOtherAndMissesNothing(t *testing.T) {
	const events = 100 // and so over twice what a feed keeps
	log := natstest.Open(t)
	fence := eventlog.Fence{Writer: event.Admission}
	for range events / 2 {
		pair := []event.Event{&event.JobRejected{Reason: strings.Repeat("x", 400<<10)}, &event.JobRejected{}}
		for _, e := range pair {
			event.Stamp(e, event.Admission, time.Now())
		}
		var err error
		fence.Last, err = log.Append(t.Context(), fence, pair)
		require.NoError(t, err)
	}

	follow := func(after uint64, wait func()) {
		ctx, done := context.WithCancel(t.Context())
		defer done()
		_ = log.Follow(ctx, after, func(batch []event.Event) {
			wait()
			assert.Zero(t, len(batch)%2, "half of an append")
			for _, e := range batch {
				after++
				assert.Equal(t, after, e.Head().Seq)
			}
			if after == events {
				done()
			}
		})
	}
	var quick, stuck sync.WaitGroup
	for _, after := range []uint64{0, 0, 50} {
		quick.Go(func() { follow(after, func() {}) })
	}
	stuck.Go(func() { follow(0, quick.Wait) })
	stuck.Wait()
}

func TestOneCopyHasTheLeaseUntilItLetsGoOrFallsSilent(t *testing.T) {
	log := natstest.Open(t)
	a, b := log.NewLease(event.Solver), log.NewLease(event.Solver)
	require.True(t, a.Try(t.Context()))
	assert.False(t, b.Try(t.Context()))
	assert.True(t, log.NewLease(event.Admission).Try(t.Context()))

	a.Release()
	require.True(t, b.Try(t.Context()))
	assert.False(t, a.Try(t.Context()))
	require.Eventually(t, func() bool { return a.Try(t.Context()) }, time.Minute, eventlog.LeaseTick)
	assert.False(t, b.Try(t.Context()))
}
