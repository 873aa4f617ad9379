package eventlog

import (
	"context"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// ServerTime reads the clock of the server that has the log. Unlike [Open], it creates nothing.
func ServerTime(ctx context.Context, conn *nats.Conn) (time.Time, error) {
	js, err := jetstream.New(conn)
	if err != nil {
		return time.Time{}, err
	}
	stream, err := js.Stream(ctx, logStream)
	if err != nil {
		return time.Time{}, err
	}
	return stream.CachedInfo().TimeStamp, nil
}

// Time reads the clock that dates the agents' events.
func (l *Log) Time(ctx context.Context) (time.Time, error) {
	info, err := l.inspect(ctx, logStream)
	if err != nil {
		return time.Time{}, err
	}
	return info.TimeStamp, nil
}
