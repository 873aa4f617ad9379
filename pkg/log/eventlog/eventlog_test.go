package eventlog_test

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/wire/op"
	"github.com/allotproject/allot/test/rig/natstest"
)

func stamped(writer event.Writer, events ...event.Event) []event.Event {
	for _, e := range events {
		event.Stamp(e, writer, time.Now())
	}
	return events
}

func TestAppendIsFencedByItsOwnWriterOnly(t *testing.T) {
	log, ctx := natstest.Open(t), t.Context()
	gang := stamped(event.Solver, &event.Allocation{Node: "n0"}, &event.Allocation{Node: "n1"})
	last, err := log.Append(ctx, eventlog.Fence{Writer: event.Solver}, gang)
	require.NoError(t, err)

	_, err = log.Append(ctx, eventlog.Fence{Writer: event.Preemption}, stamped(event.Preemption, &event.JobFinished{}))
	require.NoError(t, err)
	for _, stale := range [][]event.Event{gang, gang[:1]} {
		_, err = log.Append(ctx, eventlog.Fence{Writer: event.Solver, Last: last - 1}, stale)
		assert.ErrorIs(t, err, eventlog.ErrFenced)
	}
	last, err = log.Append(ctx, eventlog.Fence{Writer: event.Solver, Last: last}, gang)
	require.NoError(t, err)
	assert.EqualValues(t, 5, last)
}

// An event that the client sent again by itself would be stored later than its age says, and billed so.
func TestAnAppendThatNoServerTakesIsSentOnce(t *testing.T) {
	log, ctx := natstest.Open(t), t.Context()
	js, err := jetstream.New(log.Conn())
	require.NoError(t, err)
	require.NoError(t, js.DeleteStream(ctx, "ALLOT_LOG"))
	before := log.Conn().Stats().OutMsgs
	_, err = log.Append(ctx, eventlog.Fence{Writer: event.Agent("n0")}, stamped(event.Agent("n0"), &event.AttemptExited{}))
	require.ErrorIs(t, err, jetstream.ErrNoStreamResponse)
	assert.Equal(t, before+1, log.Conn().Stats().OutMsgs)
}

func TestFollowKeepsBatchesWholeSkipsJunkAndRefusesNewerFormats(t *testing.T) {
	log, ctx := natstest.Open(t), t.Context()
	_, err := log.Append(ctx, eventlog.Fence{Writer: event.Solver}, stamped(event.Solver, &event.Allocation{Node: "n0"}, &event.Allocation{Node: "n1"}))
	require.NoError(t, err)
	for _, raw := range [][2]string{
		{"allotlog.solver.events.job.waiting", "junk"},
		{"allotlog.agent-n0.events.node.left", `{"type": "node.left", "v": 1, "node": "n1"}`},
		{"allotlog.solver.events.unheard.of", `{"type": "unheard.of", "v": 99}`},
	} {
		_, err = log.Conn().RequestWithContext(ctx, raw[0], []byte(raw[1]))
		require.NoError(t, err)
	}

	var events []event.Event
	err = log.Follow(ctx, 0, func(batch []event.Event) {
		events = append(events, batch...)
		assert.GreaterOrEqual(t, len(events), 2)
	})
	assert.ErrorIs(t, err, event.ErrNewer)
	require.Len(t, events, 4)
	assert.IsType(t, &event.Skipped{}, events[2])
	assert.IsType(t, &event.Skipped{}, events[3], "an agent speaks for its own node only")
}

func TestNewInboxContinuesAfterTheLastAnswer(t *testing.T) {
	log, ctx := natstest.Open(t), t.Context()
	_, err := log.Append(ctx, eventlog.Fence{Writer: event.Admission}, stamped(event.Admission, &event.JobRejected{Answer: event.Answer{Request: 41}}))
	require.NoError(t, err)
	js, err := jetstream.New(log.Conn())
	require.NoError(t, err)
	require.NoError(t, js.DeleteStream(ctx, "ALLOT_INBOX"))

	log, err = eventlog.Open(ctx, log.Conn(), slog.Default())
	require.NoError(t, err)
	_, err = js.Publish(ctx, api.SubmitSubject("ada"), []byte("{}"))
	require.NoError(t, err)
	var got eventlog.Request
	_ = log.FollowInbox(ctx, 41, func(request eventlog.Request) error {
		got = request
		return eventlog.Permanent{Err: context.Canceled}
	})
	assert.Equal(t, eventlog.Request{Seq: 42, User: "ada", Verb: op.Submit, Body: []byte("{}"), Stored: got.Stored}, got)
}
