package eventlog

import (
	"context"
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/allotproject/allot/internal/event"
)

// ScanSubjects are all that [Scan] publishes to.
var ScanSubjects = []string{"$JS.API.STREAM.INFO." + logStream, "$JS.API.STREAM.MSG.GET." + logStream}

// Scan hands fold each event that the log holds now, in order, with the sequence of the last. Unlike [Log.Follow] it
// creates no consumer, which an administrator may not.
func Scan(ctx context.Context, conn *nats.Conn, fold func(e event.Event, last uint64)) error {
	const pageSize = 1024
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(4*requestTimeout))
	if err != nil {
		return err
	}
	l := &Log{js: js}
	if l.events, err = js.Stream(ctx, logStream); err != nil {
		return fmt.Errorf("opening stream %s: %w", logStream, err)
	}
	last := l.events.CachedInfo().State.LastSeq
	for first := uint64(1); first <= last; first += pageSize {
		page := make([]event.Event, min(pageSize, last-first+1))
		if err := l.fill(ctx, page, first); err != nil {
			return err
		}
		for _, e := range page {
			fold(e, last)
		}
	}
	return nil
}

// fill keeps enough requests in flight to hide the round trips, and few enough not to hold up the services' own.
func (l *Log) fill(ctx context.Context, page []event.Event, first uint64) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(32)
	for i := range page {
		group.Go(func() (err error) {
			page[i], err = l.Get(ctx, first+uint64(i))
			return err
		})
	}
	return group.Wait()
}
