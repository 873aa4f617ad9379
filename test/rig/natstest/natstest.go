// Package natstest gives a test a log of its own.
package natstest

import (
	"log/slog"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/site/natsd"
	"github.com/allotproject/allot/pkg/wire/access"
)

// Open starts a server that lasts as long as the test.
func Open(t testing.TB) *eventlog.Log {
	logger := slog.New(slog.DiscardHandler)
	account := natsd.Account{User: access.AllServices, Password: "secret"}
	server, err := natsd.Start(natsd.Config{Name: "test", Listen: "127.0.0.1:0", StoreDir: t.TempDir(), Accounts: []natsd.Account{account}}, logger)
	require.NoError(t, err)
	t.Cleanup(server.Stop)
	conn, err := nats.Connect(server.URL(account))
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	log, err := eventlog.Open(t.Context(), conn, logger)
	require.NoError(t, err)
	return log
}
