package runner

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"

	"github.com/allotproject/allot/internal/state"
)

// foldRevision rises when a fold changes its meaning but not its types, so that old snapshots are set aside.
const foldRevision = 2

// A snapshot is taken after this many events, or after more if it is large, so that its cost per event is bounded.
const (
	snapshotEvents        = 10_000
	snapshotBytesPerEvent = 200
)

// snapshot is a shortcut through the log. One that is in any doubt is ignored, and the log is replayed.
type snapshot struct {
	Shape  string
	State  *state.State
	Memory json.RawMessage `json:",omitempty"`
}

// mark is where the last snapshot was taken, and its size.
type mark struct{ seq, bytes uint64 }

// next is the sequence at which another is due.
func (m mark) next() uint64 { return m.seq + max(snapshotEvents, m.bytes/snapshotBytesPerEvent) }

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
	var saved snapshot
	if err := json.Unmarshal(data, &saved); err != nil {
		return err
	}
	if saved.Shape != r.shape() || saved.State == nil {
		return errors.New("it is from another release")
	}
	last, err := r.Log.Get(ctx, saved.State.Seq)
	if err != nil {
		return err
	}
	if !last.Head().Time.Equal(saved.State.Time) {
		return errors.New("it is from another log")
	}
	if folder, ok := r.core.(Folder); ok {
		// Decode aside, so that a failure leaves the core as it was.
		memory := reflect.ValueOf(folder.Memory()).Elem()
		restored := reflect.New(memory.Type())
		if err := json.Unmarshal(saved.Memory, restored.Interface()); err != nil {
			return err
		}
		memory.Set(restored.Elem())
	}
	r.state = saved.State
	return nil
}

func (r *Runner) keepSnapshots(ctx context.Context, last mark) error {
	for {
		if err := r.reach(ctx, last.next()); err != nil {
			return err
		}
		var data []byte
		var err error
		r.View(func(s *state.State) {
			data, err = r.encode(s)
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

// keep hands a [Keeper] a snapshot, once the state has reached a sequence. Unlike the others it gets them while it
// catches up, so that an interrupted rebuild goes on from where it was.
func (r *Runner) keep(s *state.State, due uint64) {
	keeper, keeps := r.core.(Keeper)
	if !keeps || s.Seq < due {
		return
	}
	data, err := r.encode(s)
	if r.kept = (mark{seq: s.Seq, bytes: uint64(len(data))}); err == nil {
		err = keeper.Keep(data)
	}
	if err != nil {
		r.Logger.Warn("could not save a snapshot", "error", err)
	}
}

func (r *Runner) encode(s *state.State) (data []byte, err error) {
	saved := snapshot{Shape: r.shape(), State: s}
	if folder, ok := r.core.(Folder); ok {
		if saved.Memory, err = json.Marshal(folder.Memory()); err != nil {
			return nil, err
		}
	}
	return json.Marshal(saved)
}

// shape fingerprints the types in a snapshot: a field that an older release lacked would otherwise load as zero.
func (r *Runner) shape() string {
	hash, seen := sha256.New(), map[reflect.Type]bool{}
	describe(hash, reflect.TypeFor[state.State](), seen)
	if folder, ok := r.core.(Folder); ok {
		describe(hash, reflect.TypeOf(folder.Memory()), seen)
	}
	return fmt.Sprintf("%d-%x", foldRevision, hash.Sum(nil)[:8])
}

func describe(w io.Writer, t reflect.Type, seen map[reflect.Type]bool) {
	fmt.Fprint(w, t, ";")
	if seen[t] {
		return
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		describe(w, t.Elem(), seen)
	case reflect.Struct:
		for field := range t.Fields() {
			fmt.Fprint(w, field.Name, field.Tag)
			describe(w, field.Type, seen)
		}
	}
}
