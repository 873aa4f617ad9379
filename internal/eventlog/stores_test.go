package eventlog_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/natstest"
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
