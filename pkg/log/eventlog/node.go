package eventlog

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/wire/access"
)

// Join is [Open] for an agent with a node's credential, which can only append. It waits for a service to create the log.
func Join(ctx context.Context, conn *nats.Conn, logger *slog.Logger) (*Log, error) {
	js, err := access.JetStream(conn, jetstream.WithDefaultTimeout(requestTimeout))
	if err = cmp.Or(err, CheckVersion(conn.ConnectedServerVersion())); err != nil {
		return nil, err
	}
	l := &Log{js: js, logger: logger, Confined: true}
	return l, l.Retry(ctx, "waiting for a service to create the log", func() (err error) {
		l.events, err = js.Stream(ctx, logStream)
		return err
	})
}

// Stored is an event as the log has it, to be passed on to a node. The zero value is none.
type Stored struct {
	Subject string
	Seq     uint64
	Header  nats.Header
	Data    json.RawMessage
}

// Decode is nil for none.
func (s Stored) Decode() (event.Event, error) {
	if s.Seq == 0 {
		return nil, nil
	}
	return decode(s.Subject, s.Header, s.Data, s.Seq, time.Time{})
}

// Latest is the last that a service has written under a topic.
func (l *Log) Latest(ctx context.Context, writer event.Writer, topic string) (Stored, error) {
	message, err := l.events.GetLastMsgForSubject(ctx, subject(writer, topic))
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return Stored{}, nil
	}
	if err != nil {
		return Stored{}, err
	}
	return Stored{message.Subject, message.Sequence, message.Header, message.Data}, nil
}

// Republished takes what the log has passed on to its subscribers. Any other message lacks the header, and is none.
func Republished(writer event.Writer, message *nats.Msg) Stored {
	seq, _ := strconv.ParseUint(message.Header.Get(jetstream.SequenceHeader), 10, 64)
	return Stored{subject(writer, strings.TrimPrefix(message.Subject, "allot.")), seq, message.Header, message.Data}
}
