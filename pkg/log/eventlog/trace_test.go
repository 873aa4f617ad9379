package eventlog_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/test/rig/natstest"
)

func TestNoTraceIsTooLargeToAppend(t *testing.T) {
	const parent = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"
	log, allocation := natstest.Open(t), &event.Allocation{Node: "n0"}
	event.Stamp(allocation, event.Solver, time.Now())
	allocation.Trace = &event.Trace{Parent: parent, State: "a=" + strings.Repeat("b", 1<<16), Starts: map[api.JobID]string{}}
	for job := range api.JobID(2000) {
		allocation.Trace.Starts[job] = parent
	}
	seq, err := log.Append(t.Context(), eventlog.Fence{Writer: event.Solver}, []event.Event{allocation})
	require.NoError(t, err)

	stored, err := log.Get(t.Context(), seq)
	require.NoError(t, err)
	trace := stored.Head().Trace
	assert.Equal(t, []string{parent, ""}, []string{trace.Parent, trace.State})
	assert.Len(t, trace.Starts, 256)
	assert.Subset(t, allocation.Trace.Starts, trace.Starts)
}
