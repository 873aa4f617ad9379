package quorum

import (
	"encoding/json"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/wire/access"
)

// described is a stream of three, with how long ago its leader heard from each follower.
func described(leader string, heard ...time.Duration) *jetstream.StreamInfo {
	info := &jetstream.StreamInfo{Config: jetstream.StreamConfig{Replicas: 3}, Cluster: &jetstream.ClusterInfo{Leader: leader}}
	for _, ago := range heard {
		info.Cluster.Replicas = append(info.Cluster.Replicas, &jetstream.PeerInfo{Active: ago})
	}
	return info
}

var (
	led        = described("a", time.Second, time.Hour)
	cutOff     = described("a", 4*time.Second, 4*time.Second)
	leaderless = described("", time.Second, time.Second)
)

func TestALeaderCountsOnlyWhileMostHearIt(t *testing.T) {
	assert.NoError(t, Led(led))
	for _, info := range []*jetstream.StreamInfo{cutOff, leaderless, described("a", 0, 0)} {
		assert.ErrorIs(t, Led(info), ErrLeaderless)
	}
}

// serve starts a server that gives these answers to probes, and then repeats the last. Nil is no answer.
func serve(t *testing.T, answers ...*jetstream.StreamInfo) (url string) {
	s, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true})
	require.NoError(t, err)
	s.Start()
	t.Cleanup(s.Shutdown)
	require.True(t, s.ReadyForConnections(time.Minute))
	conn := connect(t, s.ClientURL())
	var asked atomic.Int64
	_, err = conn.Subscribe(access.ProbeSubject(conn), func(message *nats.Msg) {
		if answer := answers[min(int(asked.Add(1)), len(answers))-1]; answer != nil {
			body, _ := json.Marshal(answer)
			_ = message.Respond(body)
		}
	})
	require.NoError(t, err)
	require.NoError(t, conn.Flush())
	return s.ClientURL()
}

func connect(t *testing.T, url string, options ...nats.Option) *nats.Conn {
	conn, err := nats.Connect(url, append(options, nats.DontRandomize())...)
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	return conn
}

var quiet = slog.New(slog.DiscardHandler)

func TestAConnectionLeavesOnlyForABetterServer(t *testing.T) {
	type answers = []*jetstream.StreamInfo
	for name, c := range map[string]struct {
		first, second answers
		moves         uint64
	}{
		"a leader that is cut off":   {answers{cutOff}, answers{led}, 1},
		"a follower that is cut off": {answers{nil}, answers{led}, 1},
		"no leader anywhere":         {answers{leaderless}, answers{leaderless}, 0},
		"all are slow":               {answers{nil}, answers{nil}, 0},
		"an election that ends":      {answers{leaderless, led}, answers{led}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			conn := connect(t, serve(t, c.first...)+","+serve(t, c.second...))
			Stay(conn, quiet)
			assert.Equal(t, c.moves, conn.Stats().Reconnects)
			assert.True(t, conn.IsConnected())
		})
	}
}

func TestCompanionsFollowOrEnd(t *testing.T) {
	first, second := serve(t, cutOff), serve(t, led)
	both := first + "," + second
	main, lasting, brief := connect(t, both), connect(t, both), connect(t, first, nats.NoReconnect())
	Accompany(lasting, main)
	Accompany(brief, main)
	Stay(main, quiet)
	require.Eventually(t, func() bool { return lasting.ConnectedUrl() == second && brief.IsClosed() }, time.Minute, 10*time.Millisecond)
}
