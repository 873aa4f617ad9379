package eventlog_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/synadia-io/orbit.go/jetstreamext"

	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/test/rig/natstest"
)

func TestAnAgentCannotClaimANewerFormat(t *testing.T) {
	log := natstest.Open(t)
	_, err := log.Conn().Request("allotlog.agent-n0.events.node.left", []byte(`{"type": "node.left", "v": 1000, "node": "n0"}`), time.Minute)
	require.NoError(t, err)
	e, err := log.Get(t.Context(), 1)
	require.NoError(t, err)
	assert.IsType(t, &event.Skipped{}, e)
}

func TestARequestGetsTheLastEnvironmentUnderItsNumber(t *testing.T) {
	log, ctx := natstest.Open(t), t.Context()
	require.NoError(t, log.PutEnv(ctx, 1, map[string]string{"OF": "a request that a restored log lacks"}))
	require.NoError(t, log.PutEnv(ctx, 1, map[string]string{"OF": "this one"}))
	env, err := log.Env(ctx, 1)
	require.NoError(t, err)
	assert.Equal(t, "this one", env["OF"])
}

func TestAnOldServerIsRefused(t *testing.T) {
	for version, usable := range map[string]bool{"2.9.25": false, "2.15.2": false, "2.15.3": true, "2.15.10": true, "2.16.0-RC.1": true, "3.0.0": true} {
		assert.Equal(t, usable, eventlog.CheckVersion(version) == nil, version)
	}
}

func TestStreamsOfEarlierReleasesAreBroughtUpToDate(t *testing.T) {
	log, ctx := natstest.Open(t), t.Context()
	js, err := jetstream.New(log.Conn())
	require.NoError(t, err)
	require.NoError(t, js.DeleteStream(ctx, "ALLOT_INBOX"))
	_, err = js.CreateStream(ctx, jetstream.StreamConfig{Name: "ALLOT_INBOX", Subjects: []string{"allot.jobs.*.*", "allot.config.*.*"}, Description: "the operator's"})
	require.NoError(t, err)
	require.NoError(t, log.UpdateStreams(ctx))

	_, err = jetstreamext.PublishMsgBatch(ctx, js, []*nats.Msg{nats.NewMsg("allot.jobs.a.submit"), nats.NewMsg("allot.jobs.a.submit")})
	require.NoError(t, err)
	inbox, err := js.Stream(ctx, "ALLOT_INBOX")
	require.NoError(t, err)
	assert.Zero(t, inbox.CachedInfo().Config.Duplicates)
	assert.Equal(t, "the operator's", inbox.CachedInfo().Config.Description)
}

func TestTheServerTakesTheLargestGangInOneBatch(t *testing.T) {
	events := make([]event.Event, eventlog.MaxAppend)
	for i := range events {
		events[i] = &event.Allocation{Node: fmt.Sprint("n", i)}
		event.Stamp(events[i], event.Solver, time.Now())
	}
	last, err := natstest.Open(t).Append(t.Context(), eventlog.Fence{Writer: event.Solver}, events)
	require.NoError(t, err)
	assert.EqualValues(t, len(events), last)
}
