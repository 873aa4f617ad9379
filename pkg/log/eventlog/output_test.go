package eventlog_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/test/rig"
	"github.com/allotproject/allot/test/rig/natstest"
)

func TestOutputIsFoundAtAnyOffset(t *testing.T) {
	log, ctx, id := natstest.Open(t), t.Context(), event.AttemptID{Job: 1, Attempt: 1}
	const text = "0123456789abcdefghij"
	for _, span := range [][2]int64{{0, 3}, {3, 5}, {3, 8}, {12, 13}, {13, 20}} { // a repeat that has grown, and a gap
		require.NoError(t, log.AppendOutput(ctx, "n0", id, "alice", span[0], []byte(text[span[0]:span[1]])))
		require.NoError(t, log.AppendOutput(ctx, "n1", id, "alice", span[0], []byte("other")))
	}
	for from := range int64(len(text) + 1) {
		start, end := from, int64(8)
		if from >= end {
			start, end = max(from, 12), 20
		}
		offset, data, err := log.ReadOutput(ctx, "n0", id, from)
		require.NoError(t, err)
		assert.Equal(t, start, offset)
		assert.Equal(t, text[start:end], string(data))
	}
}

func TestEachUserHasTheirOwnShareOfTheServersCopy(t *testing.T) {
	log, ctx := natstest.Open(t), t.Context()
	go func() { _ = log.BoundOutput(ctx, 1<<20) }()
	for job, user := range []string{"bob", "alice", "alice", "alice", "alice"} {
		require.NoError(t, log.AppendOutput(ctx, "n0", event.AttemptID{Job: api.JobID(job)}, user, 0, make([]byte, 400<<10)))
	}
	rig.Eventually(t, "only her oldest are gone", func() bool {
		var kept []api.JobID
		for job := range api.JobID(5) {
			if end, _ := log.OutputEnd(ctx, "n0", event.AttemptID{Job: job}); end > 0 {
				kept = append(kept, job)
			}
		}
		return slices.Equal(kept, []api.JobID{0, 3, 4})
	})
}
