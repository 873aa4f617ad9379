// Package backup copies what a cluster cannot rebuild into one file, and back into a server that has none of it.
//
// The file is a ZIP archive. It has JetStream's snapshot of each stream under the stream's name, and manifest.json.
package backup

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/model/event"
)

const (
	manifestName = "manifest.json"
	layout       = 1
)

// Manifest says what a backup holds.
type Manifest struct {
	// Layout is that of the file, and Format the latest of the log's that its writer knew.
	Layout int       `json:"layout"`
	Format int       `json:"format"`
	Taken  time.Time `json:"taken"`
	// Streams begin with the log.
	Streams []stream `json:"streams"`
}

type stream struct {
	Name string `json:"name"`
	description
}

// Events is the length of its log.
func (m Manifest) Events() uint64 {
	var state jetstream.StreamState
	_ = json.Unmarshal(m.Streams[0].State, &state) // the server wrote it
	return state.LastSeq
}

// Write backs up a running cluster. Before each stream it waits for the answers to all that had been acknowledged, so
// the inbox is not needed.
//
// The log goes last. A later copy of the environments would lack those of jobs that the log has as unfinished, and have
// those of requests whose numbers the restored cluster gives out again, to other users.
func Write(ctx context.Context, conn *nats.Conn, to io.Writer, withOutput bool) (Manifest, error) {
	names := eventlog.Irreplaceable(withOutput)
	m := Manifest{Layout: layout, Format: event.Version, Taken: time.Now().UTC(), Streams: make([]stream, len(names))}
	archive := zip.NewWriter(to)
	for i, name := range slices.Backward(names) {
		if err := eventlog.AwaitAnswers(ctx, conn); err != nil {
			return m, err
		}
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: name, Modified: m.Taken}) // it is compressed already
		if err != nil {
			return m, err
		}
		d, err := download(ctx, conn, name, entry)
		if err != nil {
			return m, fmt.Errorf("copying %s: %w", name, err)
		}
		m.Streams[i] = stream{name, d}
	}
	entry, err := archive.Create(manifestName)
	if err != nil {
		return m, err
	}
	return m, errors.Join(json.NewEncoder(entry).Encode(m), archive.Close())
}
