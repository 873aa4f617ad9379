package runner

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/eventlog"
	"github.com/allotproject/allot/internal/state"
)

// A snapshot is taken after this many events, or after more if it is large, so that its cost per event is bounded.
const (
	snapshotEvents        = 10_000
	snapshotBytesPerEvent = 200
	// While a service catches up, its snapshots lie so many times further apart.
	catchUpSpacing = 8
)

// mark is where the last snapshot was taken, and its size.
type mark struct{ seq, bytes uint64 }

// spacing is the number of events after which another is due.
func (m mark) spacing() uint64 { return max(snapshotEvents, m.bytes/snapshotBytesPerEvent) }

func (r *Runner) restore(ctx context.Context) (mark, error) {
	var data []byte
	var err error
	keeper, keeps := r.core.(Keeper)
	if keeps {
		data = keeper.Kept()
	} else {
		data, err = r.Log.Snapshot(ctx, string(r.writer))
	}
	if err == nil && data != nil {
		err = r.load(ctx, data)
	}
	if err != nil && ctx.Err() == nil {
		r.Logger.Warn("replaying the whole log, since the snapshot is unusable", "error", err)
	}
	if keeps && err != nil && ctx.Err() == nil {
		return mark{}, keeper.Discard()
	}
	return mark{seq: r.state.Seq, bytes: uint64(len(data))}, nil
}

func (r *Runner) load(ctx context.Context, data []byte) error {
	restored, err := Restore(r.core, data, func(seq uint64) (e event.Event, err error) {
		// An election among the servers is no reason to replay the log.
		err = r.Log.Retry(ctx, "checking the snapshot", func() error {
			if e, err = r.Log.Get(ctx, seq); errors.Is(err, jetstream.ErrMsgNotFound) || seq == 0 {
				return eventlog.Permanent{Err: errOtherLog}
			}
			return err
		})
		return e, err
	})
	if err == nil {
		r.state = restored
	}
	return err
}

func (r *Runner) keepSnapshots(ctx context.Context, last mark) error {
	for {
		if err := r.reach(ctx, last.seq+last.spacing()); err != nil {
			return err
		}
		var data []byte
		var err error
		r.View(func(s *state.State) {
			data, err = Snapshot(r.core, s)
			last = mark{seq: s.Seq, bytes: uint64(len(data))}
		})
		if err == nil {
			err = r.Log.SaveSnapshot(ctx, string(r.writer), data)
		}
		if err != nil && ctx.Err() == nil {
			r.Logger.Warn("could not save a snapshot", "error", err)
		}
	}
}

// keep hands a [Keeper] a snapshot, if the last is so many events old. Unlike the others it gets them while it
// catches up, so that an interrupted rebuild goes on from where it was.
func (r *Runner) keep(s *state.State, spacing uint64) {
	keeper, keeps := r.core.(Keeper)
	if !keeps || s.Seq < r.kept.seq+spacing {
		return
	}
	data, err := Snapshot(r.core, s)
	if r.kept = (mark{seq: s.Seq, bytes: uint64(len(data))}); err == nil {
		err = keeper.Keep(data)
	}
	if err != nil {
		r.Logger.Warn("could not save a snapshot", "error", err)
	}
}
