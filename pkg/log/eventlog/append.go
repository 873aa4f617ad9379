package eventlog

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/synadia-io/orbit.go/jetstreamext"

	"github.com/allotproject/allot/pkg/model/event"
)

const (
	// MaxBatch is the most events in one append, unless they cannot be divided.
	MaxBatch = 1000
	// MaxAppend is what the server is set to take. It is enough for the largest job on nodes of one GPU.
	MaxAppend = 6000
)

// instanceHeader tells a writer its own appends from those of a twin.
const instanceHeader = "Allot-Instance"

// ErrFenced means that the writer has appended something that the caller had not seen.
var ErrFenced = errors.New("the log has moved on")

// Fence admits an append only if Last is still the writer's latest event.
type Fence struct {
	Writer event.Writer
	Last   uint64
	// Instance optionally names the process that appends.
	Instance string
}

func subject(writer event.Writer, topic string) string {
	return "allotlog." + string(writer) + "." + topic
}

// Append stores all of the stamped events or none, and returns the sequence of the last.
// After any other error than [ErrFenced] they may have been stored all the same: read the log before deciding again.
func (l *Log) Append(ctx context.Context, fence Fence, events []event.Event) (uint64, error) {
	seq, err := l.append(ctx, fence, events)
	if err != nil && l.OnAppendError != nil {
		l.OnAppendError(fence.Writer, err)
	}
	return seq, err
}

func (l *Log) append(ctx context.Context, fence Fence, events []event.Event) (uint64, error) {
	messages := make([]*nats.Msg, len(events))
	for i, e := range events {
		data, err := event.Encode(e)
		if err != nil {
			return 0, fmt.Errorf("encoding %s: %w", e.Head().Type, err)
		}
		messages[i] = &nats.Msg{Subject: subject(fence.Writer, event.Topic(e)), Header: nats.Header{}, Data: data}
		writeTrace(messages[i].Header, e.Head().Trace)
		if fence.Instance != "" {
			messages[i].Header.Set(instanceHeader, fence.Instance)
		}
	}
	messages[0].Header.Set(jetstream.ExpectedLastSubjSeqSubjHeader, subject(fence.Writer, ">"))
	messages[0].Header.Set(jetstream.ExpectedLastSubjSeqHeader, strconv.FormatUint(fence.Last, 10))

	seq, err := l.publish(ctx, messages)
	if outrun(err) {
		return 0, ErrFenced
	}
	return seq, err
}

func (l *Log) publish(ctx context.Context, messages []*nats.Msg) (uint64, error) {
	if len(messages) == 1 {
		ack, err := l.js.PublishMsg(ctx, messages[0], jetstream.WithRetryAttempts(0)) // the writer tries again, with fresh ages
		if err != nil {
			return 0, err
		}
		return ack.Sequence, nil
	}
	ack, err := jetstreamext.PublishMsgBatch(ctx, l.js, messages)
	if err != nil {
		return 0, err
	}
	return ack.Sequence, nil
}

// Fence reads a writer's latest append, for a writer that does not follow the whole log.
func (l *Log) Fence(ctx context.Context, writer event.Writer) (Fence, error) {
	last, err := l.events.GetLastMsgForSubject(ctx, subject(writer, ">"))
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return Fence{Writer: writer}, nil
	}
	if err != nil {
		return Fence{}, err
	}
	return Fence{Writer: writer, Last: last.Sequence, Instance: last.Header.Get(instanceHeader)}, nil
}

// outrun reports whether a publish was refused since it had not seen the last message.
func outrun(err error) bool {
	const wrongSequence, sequenceInFlight = 10071, 10164
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && (refusal.ErrorCode == wrongSequence || refusal.ErrorCode == sequenceInFlight)
}
