package eventlog

import (
	"context"
	"strconv"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// What the server needs for an attempt, and for a message, beside their bytes.
const attemptOverhead, pieceOverhead = 16 << 10, 256

// share is one user's output on the server.
type share struct {
	bytes    map[string]int64 // by subject
	subjects []string         // oldest first
	total    int64
}

// BoundOutput keeps each user's output within so many bytes until ctx ends, by deleting that of their oldest attempts.
// It goes by the stream alone, so any number of processes may do it at once.
func (l *Log) BoundOutput(ctx context.Context, limit int64) error {
	shares, after := map[string]*share{}, uint64(0)
	return l.Retry(ctx, "bounding the jobs' output", func() error {
		return l.tail(ctx, outputStream, after, func(message jetstream.Msg, meta *jetstream.MsgMetadata) error {
			user := message.Headers().Get(userHeader)
			if shares[user] == nil {
				shares[user] = &share{bytes: map[string]int64{}}
			}
			s := shares[user]
			size, _ := strconv.ParseInt(message.Headers().Get(nats.MsgSize), 10, 64)
			s.add(message.Subject(), size+pieceOverhead)
			// Output without a user is of format 2, which had a bound of its own, or came after its job had ended.
			for after = meta.Sequence.Stream; s.total > limit && user != ""; s.dropOldest() {
				if err := l.output.Purge(ctx, jetstream.WithPurgeSubject(s.subjects[0]), jetstream.WithPurgeSequence(after+1)); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

func (s *share) add(subject string, size int64) {
	if s.bytes[subject] == 0 {
		s.subjects, size = append(s.subjects, subject), size+attemptOverhead
	}
	s.bytes[subject] += size
	s.total += size
}

func (s *share) dropOldest() {
	s.total -= s.bytes[s.subjects[0]]
	delete(s.bytes, s.subjects[0])
	s.subjects = s.subjects[1:]
}
