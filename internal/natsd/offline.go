package natsd

import (
	"errors"
	"log/slog"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// Offline opens a server's folder for this process alone: it listens on nothing.
func Offline(dir string, logger *slog.Logger) (conn *nats.Conn, stop func(), err error) {
	s, err := server.NewServer(&server.Options{
		ServerName: "allot", DontListen: true, NoSigs: true, JetStream: true, StoreDir: dir, JetStreamMaxStore: 1 << 50, SyncAlways: true,
	})
	if err != nil {
		return nil, nil, err
	}
	log := &serverLog{Logger: logger.With("service", "nats"), fatal: make(chan error, 1)}
	s.SetLogger(log, false, false)
	s.Start()
	stop = func() {
		s.Shutdown()
		s.WaitForShutdown()
	}
	switch {
	case len(log.fatal) > 0:
		err = <-log.fatal
	case !s.ReadyForConnections(time.Minute):
		err = errors.New("NATS did not start")
	default:
		conn, err = nats.Connect("", nats.InProcessServer(s), nats.NoReconnect())
	}
	if err != nil {
		stop()
	}
	return conn, stop, err
}
