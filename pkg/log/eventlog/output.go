package eventlog

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/allotproject/allot/pkg/model/event"
)

// MaxOutputPiece is the most bytes of output in one message.
const MaxOutputPiece = 512 << 10

const (
	offsetHeader = "Allot-Offset"
	userHeader   = "Allot-User"
)

// The stream has a copy of output for when its node cannot give it. So it is not worth a sync.
var outputConfig = jetstream.StreamConfig{
	Name:        outputStream,
	Subjects:    []string{"allotout.>"},
	MaxAge:      30 * 24 * time.Hour,
	PersistMode: jetstream.AsyncPersistMode,
}

func outputSubject(node string, id event.AttemptID) string {
	return fmt.Sprintf("allotout.%s.%d.%d", node, id.Job, id.Attempt)
}

// AppendOutput stores the next piece of an attempt's output from a node. Repeating it is harmless.
func (l *Log) AppendOutput(ctx context.Context, node string, id event.AttemptID, user string, offset int64, data []byte) error {
	message := &nats.Msg{Subject: outputSubject(node, id), Header: nats.Header{offsetHeader: {fmt.Sprint(offset)}, userHeader: {user}}, Data: data}
	_, err := l.js.PublishMsg(ctx, message, jetstream.WithMsgID(fmt.Sprint(message.Subject, "@", offset, "+", len(data))))
	return err
}

// piece is one message of output. The zero value is none.
type piece struct {
	seq         uint64
	offset, end int64
	data        []byte
}

func pieceOf(message *jetstream.RawStreamMsg, err error) (piece, error) {
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return piece{}, nil
	}
	if err != nil {
		return piece{}, err
	}
	offset, _ := strconv.ParseInt(message.Header.Get(offsetHeader), 10, 64)
	return piece{message.Sequence, offset, offset + int64(len(message.Data)), message.Data}, nil
}

// OutputEnd is the offset up to which an attempt's output from a node has been stored.
func (l *Log) OutputEnd(ctx context.Context, node string, id event.AttemptID) (int64, error) {
	last, err := pieceOf(l.output.GetLastMsgForSubject(ctx, outputSubject(node, id)))
	return last.end, err
}

// ReadOutput gives the first unbroken run of bytes that is stored at or after an offset, and where that begins.
// It is at most [MaxOutputPiece] long, and empty if there is none.
func (l *Log) ReadOutput(ctx context.Context, node string, id event.AttemptID, from int64) (offset int64, data []byte, err error) {
	const maxPieces = 500
	subject := outputSubject(node, id)
	next := func(seq uint64) (piece, error) {
		return pieceOf(l.output.GetMsg(ctx, seq, jetstream.WithGetMsgSubject(subject)))
	}
	found, err := pieceOf(l.output.GetLastMsgForSubject(ctx, subject))
	if err != nil || found.end <= from {
		return from, nil, err
	}
	// Offsets rise with sequences, so the first piece that reaches past the offset can be found by halving.
	for low, high := uint64(1), found.seq; low < high && found.offset > from; {
		middle := low + (high-low)/2
		switch p, err := next(middle); {
		case err != nil:
			return from, nil, err
		case p.seq == 0: // it has just been deleted
			return from, nil, nil
		case p.end > from:
			found, high = p, middle
		default:
			low = p.seq + 1
		}
	}
	offset = max(from, found.offset)
	for end, pieces := offset, 0; found.seq > 0 && found.offset <= end && len(data) < MaxOutputPiece && pieces < maxPieces; pieces++ {
		if found.end > end {
			data, end = append(data, found.data[end-found.offset:]...), found.end
		}
		if found, err = next(found.seq + 1); err != nil {
			return from, nil, err
		}
	}
	return offset, data[:min(len(data), MaxOutputPiece)], nil
}
