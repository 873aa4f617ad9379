package eventlog

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/pkg/api"
)

// MaxOutputPiece is the most bytes of output in one message.
const MaxOutputPiece = 64 << 10

const (
	offsetHeader = "Allot-Offset"
	rankHeader   = "Allot-Rank"
)

// The oldest output goes first. The node keeps all of it in a file, so it is not worth a sync.
var outputConfig = jetstream.StreamConfig{
	Name:        outputStream,
	Subjects:    []string{"allotout.>"},
	MaxAge:      30 * 24 * time.Hour,
	MaxBytes:    1 << 30,
	PersistMode: jetstream.AsyncPersistMode,
}

func outputSubject(node string, id event.AttemptID) string {
	return fmt.Sprintf("allotout.%s.%d.%d", node, id.Job, id.Attempt)
}

// AppendOutput stores a piece of a job's output. Repeating it is harmless.
func (l *Log) AppendOutput(ctx context.Context, job api.JobID, piece api.Output) error {
	message := nats.NewMsg(outputSubject(piece.Node, event.AttemptID{Job: job, Attempt: piece.Attempt}))
	message.Data = piece.Data
	offset := strconv.FormatInt(piece.Offset, 10)
	message.Header.Set(offsetHeader, offset)
	message.Header.Set(rankHeader, strconv.Itoa(piece.Rank))
	_, err := l.js.PublishMsg(ctx, message, jetstream.WithMsgID(fmt.Sprint(message.Subject, "@", offset, "+", len(piece.Data))))
	return err
}

// OutputEnd is the offset up to which an attempt's output from a node has been stored.
func (l *Log) OutputEnd(ctx context.Context, node string, id event.AttemptID) (int64, error) {
	last, err := l.output.GetLastMsgForSubject(ctx, outputSubject(node, id))
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	return pieceOf(last).Offset + int64(len(last.Data)), nil
}

// ReadOutput returns as much of a job's output after a cursor as fits in a reply, and the next cursor.
func (l *Log) ReadOutput(ctx context.Context, request api.LogsRequest) ([]api.Output, uint64, error) {
	const maxBytes, maxPieces = 512 << 10, 500
	pieces, after, attempt := []api.Output{}, request.After, "*"
	if request.Attempt > 0 {
		attempt = strconv.Itoa(request.Attempt)
	}
	for size := 0; size < maxBytes && len(pieces) < maxPieces; {
		message, err := l.output.GetMsg(ctx, after+1, jetstream.WithGetMsgSubject(fmt.Sprintf("allotout.*.%d.%s", request.Job, attempt)))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			break
		}
		if err != nil {
			return nil, 0, err
		}
		after = message.Sequence
		if message.Header.Get(offsetHeader) == "" { // a stray acknowledgement
			continue
		}
		if piece := pieceOf(message); request.Rank == nil || *request.Rank == piece.Rank {
			pieces, size = append(pieces, piece), size+len(piece.Data)
		}
	}
	return pieces, after, nil
}

func pieceOf(message *jetstream.RawStreamMsg) api.Output {
	piece := api.Output{Data: message.Data}
	if tokens := strings.Split(message.Subject, "."); len(tokens) == 4 {
		piece.Node = tokens[1]
		piece.Attempt, _ = strconv.Atoi(tokens[3])
	}
	piece.Rank, _ = strconv.Atoi(message.Header.Get(rankHeader))
	piece.Offset, _ = strconv.ParseInt(message.Header.Get(offsetHeader), 10, 64)
	return piece
}
