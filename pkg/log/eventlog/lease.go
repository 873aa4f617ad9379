package eventlog

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/allotproject/allot/pkg/model/event"
)

// A lease is renewed every LeaseTick, and may be taken once it has not been for LeaseTerm.
const (
	LeaseTick = 500 * time.Millisecond
	LeaseTerm = 3 * time.Second

	leasePrefix = "allotlease."
)

var leaseConfig = jetstream.StreamConfig{
	Name: "ALLOT_LEASES", Subjects: []string{leasePrefix + "*"}, MaxMsgsPerSubject: 1, MaxAge: LeaseTerm, Storage: jetstream.MemoryStorage,
}

// Lease picks which copy of a service decides. It only saves work: what keeps two from both writing is the [Fence].
// So it goes by each copy's own stopwatch and by no clock, and where it cannot be had at all, every copy decides.
type Lease struct {
	log     *Log
	subject string
	holder  string // names this copy in its renewals
	stream  jetstream.Stream
	// seen is the latest renewal that is known, since when, and whether it is this copy's.
	seen  uint64
	since time.Time
	mine  bool
}

// NewLease is for use by one goroutine.
func (l *Log) NewLease(writer event.Writer) *Lease {
	return &Lease{log: l, subject: leasePrefix + string(writer), holder: rand.Text()}
}

// Try takes or renews it, and reports whether this copy should decide.
func (e *Lease) Try(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, 2*LeaseTick)
	defer cancel()
	if !e.mine {
		latest, holder, err := e.latest(ctx)
		if err != nil {
			return true
		}
		if latest != e.seen {
			e.seen, e.since = latest, time.Now()
		}
		// A renewal of its own is one whose answer was lost.
		if latest != 0 && holder != e.holder && time.Since(e.since) < LeaseTerm {
			return false
		}
	}
	ack, err := e.log.js.Publish(ctx, e.subject, []byte(e.holder), jetstream.WithExpectLastSequencePerSubject(e.seen))
	if e.mine = err == nil; e.mine {
		e.seen = ack.Sequence
	}
	if outrun(err) {
		_, holder, _ := e.latest(ctx)
		return holder == e.holder
	}
	return true
}

func (e *Lease) latest(ctx context.Context) (_ uint64, holder string, err error) {
	if e.stream == nil {
		if e.stream, err = e.log.ensure(ctx, leaseConfig); err != nil {
			return 0, "", err
		}
	}
	message, err := e.stream.GetLastMsgForSubject(ctx, e.subject)
	switch {
	case errors.Is(err, jetstream.ErrMsgNotFound):
		return 0, "", nil
	case err != nil:
		e.stream = nil // a server that restarts may have lost it
		return 0, "", err
	}
	return message.Sequence, string(message.Data), nil
}

// Release lets another copy take over at once.
func (e *Lease) Release() {
	ctx, cancel := context.WithTimeout(context.Background(), LeaseTick)
	defer cancel()
	if e.mine { // failing that, it runs out
		_ = e.stream.Purge(ctx, jetstream.WithPurgeSubject(e.subject), jetstream.WithPurgeSequence(e.seen+1))
	}
}
