package eventlog_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/eventlog"
	"github.com/allotproject/allot/internal/natstest"
)

// stray is what a user has the server store, by naming a subject as a reply's.
func stray(t *testing.T, log *eventlog.Log, subject string) {
	_, err := log.Conn().RequestWithContext(t.Context(), subject, []byte(`{"stream":"ALLOT_INBOX","seq":1}`))
	require.NoError(t, err)
}

func TestAStrayAcknowledgementTakesNoLease(t *testing.T) {
	log := natstest.Open(t)
	lease := log.NewLease(event.Solver)
	require.True(t, lease.Try(t.Context()))
	stray(t, log, "allotlease.solver")
	assert.True(t, lease.Try(t.Context()))
	assert.True(t, lease.Try(t.Context()))
	assert.False(t, log.NewLease(event.Solver).Try(t.Context()))
}

func TestAStrayAcknowledgementIsNobodysRequest(t *testing.T) {
	log := natstest.Open(t)
	stray(t, log, "allot.jobs.alice.submit")
	assert.ErrorIs(t, log.FollowInbox(t.Context(), 0, func(request eventlog.Request) error {
		assert.Empty(t, request.User)
		return eventlog.Permanent{Err: context.Canceled}
	}), context.Canceled)
}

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
	stray(t, log, "allotenv.1")
	env, err := log.Env(ctx, 1)
	require.NoError(t, err)
	assert.Equal(t, "this one", env["OF"])
}
