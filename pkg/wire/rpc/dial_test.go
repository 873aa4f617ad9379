package rpc

import (
	"context"
	"io"
	"log/slog"
	"net"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/site/natsd"
	"github.com/allotproject/allot/pkg/wire/access"
)

// serve starts a server that no service uses, and returns its URLs for a user and for the services.
func serve(t *testing.T) (user, services string) {
	accounts := []natsd.Account{{User: "ada", Password: "one"}, {User: access.AllServices, Password: "two"}}
	server, err := natsd.Start(natsd.Config{Name: "test", Listen: "127.0.0.1:0", StoreDir: t.TempDir(), Accounts: accounts}, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(server.Stop)
	return server.URL(accounts[0]), server.URL(accounts[1])
}

func dial(t *testing.T, url string, options ...nats.Option) *Conn {
	c, err := Dial(url, options...)
	require.NoError(t, err)
	t.Cleanup(c.NATS.Close)
	return c
}

func TestADenialIsNotBlamedForALaterSilence(t *testing.T) {
	user, services := serve(t)
	c, hung := dial(t, user), dial(t, services).NATS
	_, err := hung.SubscribeSync(api.QuerySubject("*", "*"))
	require.NoError(t, err)
	require.NoError(t, hung.Flush())

	_, err = Request(t.Context(), c, api.SubmitSubject("bob"), api.JobSpec{})
	require.ErrorContains(t, err, "ada's role does not allow this")
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err = Query[api.Session](ctx, c, api.QuerySession, struct{}{})
	assert.ErrorIs(t, err, errSilence)
}

func TestAClientLeavesAServerWhoseMachineHasDied(t *testing.T) {
	t.Parallel()
	dead, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer dead.Close()
	go func() { // it lets the client in, and then neither answers nor hangs up
		if conn, err := dead.Accept(); err == nil {
			defer conn.Close()
			_, _ = io.WriteString(conn, "INFO {}\r\nPONG\r\n")
			_, _ = io.Copy(io.Discard, conn)
		}
	}()
	user, _ := serve(t)
	c := dial(t, "nats://ada:one@"+dead.Addr().String()+","+user, nats.DontRandomize())
	require.Equal(t, dead.Addr().String(), c.NATS.ConnectedAddr())
	require.Eventually(t, func() bool { return c.NATS.ConnectedUrl() == user }, 2*time.Minute, 50*time.Millisecond)
}
