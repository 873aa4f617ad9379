package tunnel

import (
	"bytes"
	"crypto/rand"
	"io"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func connect(t *testing.T) *nats.Conn {
	s, err := server.NewServer(&server.Options{DontListen: true, NoSigs: true})
	require.NoError(t, err)
	s.Start()
	t.Cleanup(s.Shutdown)
	conn, err := nats.Connect("", nats.InProcessServer(s))
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	return conn
}

func TestNothingIsLostWhenMessagesAre(t *testing.T) {
	t.Parallel()
	server := connect(t)
	var count, dropped atomic.Int64
	_, err := server.Subscribe("lossy.*", func(message *nats.Msg) {
		if n := count.Add(1); n == 5 || n == 6 || n == 90 {
			dropped.Add(1)
			return
		}
		_ = server.Publish(message.Subject[len("lossy."):], message.Data)
	})
	require.NoError(t, err)
	const quick = 200 * time.Millisecond
	a, err := open(server, "a", "lossy.b", quick)
	require.NoError(t, err)
	b, err := open(server, "b", "lossy.a", quick)
	require.NoError(t, err)

	sent := make([]byte, 3*window*maxData)
	_, _ = rand.Read(sent)
	go func() {
		_, _ = a.Write(sent)
		a.Close()
	}()
	got, err := io.ReadAll(b)
	require.NoError(t, err)
	assert.True(t, bytes.Equal(sent, got), "got %d of %d bytes", len(got), len(sent))
	assert.EqualValues(t, 3, dropped.Load())
}

func TestWhatWasWrittenBeforeTheOtherEndCameNeedsNoBeat(t *testing.T) {
	t.Parallel()
	server := connect(t)
	sent, err := server.SubscribeSync("b")
	require.NoError(t, err)
	a, err := open(server, "a", "b", time.Hour)
	require.NoError(t, err)
	_, err = a.Write([]byte("hello"))
	require.NoError(t, err)
	for range 2 { // a heartbeat and the data
		_, err = sent.NextMsgWithContext(t.Context())
		require.NoError(t, err)
	}
	b, err := open(server, "b", "a", time.Hour)
	require.NoError(t, err)
	go a.Close()
	got, err := io.ReadAll(b)
	require.NoError(t, err)
	assert.Equal(t, "hello", string(got))
}

func TestAWriterIsHeldBackAndGivesUpOnAVanishedReader(t *testing.T) {
	t.Parallel()
	a, err := open(connect(t), "a", "nobody", 10*time.Millisecond)
	require.NoError(t, err)
	n, err := a.Write(make([]byte, 3*window*maxData))
	require.ErrorIs(t, err, io.ErrClosedPipe)
	assert.LessOrEqual(t, n, (window+1)*maxData)
}
