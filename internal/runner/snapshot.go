package runner

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"sync"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/state"
)

// foldRevision rises when a fold changes its meaning but not its types, so that old snapshots are set aside.
const foldRevision = 2

var errOtherLog = errors.New("it is from another log")

// snapshot is a shortcut through the log. One that is in any doubt is ignored, and the log is replayed.
type snapshot struct {
	Shape  string
	State  *state.State
	Memory json.RawMessage `json:",omitempty"`
}

// Restore gives a core its memory from a snapshot, and returns the state. It reads one event, to know the log by.
func Restore(core Core, data []byte, read func(seq uint64) (event.Event, error)) (*state.State, error) {
	var saved snapshot
	if err := json.Unmarshal(data, &saved); err != nil {
		return nil, err
	}
	if saved.Shape != shape(core) || saved.State == nil {
		return nil, errors.New("it is from another release")
	}
	last, err := read(saved.State.Seq)
	if err != nil {
		return nil, err
	}
	if !last.Head().Time.Equal(saved.State.Time) {
		return nil, errOtherLog
	}
	if folder, ok := core.(Folder); ok {
		// Decode aside, so that a failure leaves the core as it was.
		memory := reflect.ValueOf(folder.Memory()).Elem()
		restored := reflect.New(memory.Type())
		if err := json.Unmarshal(saved.Memory, restored.Interface()); err != nil {
			return nil, err
		}
		memory.Set(restored.Elem())
	}
	return saved.State, nil
}

// Snapshot encodes a state, with the core's memory.
func Snapshot(core Core, s *state.State) (data []byte, err error) {
	saved := snapshot{Shape: shape(core), State: s}
	if folder, ok := core.(Folder); ok {
		if saved.Memory, err = json.Marshal(folder.Memory()); err != nil {
			return nil, err
		}
	}
	return json.Marshal(saved)
}

var shapes sync.Map // by the type of the core

// shape fingerprints the types in a snapshot: a field that an older release lacked would otherwise load as zero.
func shape(core Core) string {
	if known, ok := shapes.Load(reflect.TypeOf(core)); ok {
		return known.(string)
	}
	hash, seen := sha256.New(), map[reflect.Type]bool{}
	describe(hash, reflect.TypeFor[state.State](), seen)
	if folder, ok := core.(Folder); ok {
		describe(hash, reflect.TypeOf(folder.Memory()), seen)
	}
	fingerprint := fmt.Sprintf("%d-%x", foldRevision, hash.Sum(nil)[:8])
	shapes.Store(reflect.TypeOf(core), fingerprint)
	return fingerprint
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
