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
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/eventlog"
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

// Write backs up a running cluster. It first waits for the answers to all that had been acknowledged, so the inbox is
// not needed.
func Write(ctx context.Context, conn *nats.Conn, to io.Writer, withOutput bool) (Manifest, error) {
	m := Manifest{Layout: layout, Format: event.Version, Taken: time.Now().UTC()}
	if err := eventlog.AwaitAnswers(ctx, conn); err != nil {
		return m, err
	}
	archive := zip.NewWriter(to)
	for _, name := range eventlog.Irreplaceable(withOutput) {
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: name, Modified: m.Taken}) // it is compressed already
		if err != nil {
			return m, err
		}
		d, err := download(ctx, conn, name, entry)
		if err != nil {
			return m, fmt.Errorf("copying %s: %w", name, err)
		}
		m.Streams = append(m.Streams, stream{name, d})
	}
	entry, err := archive.Create(manifestName)
	if err != nil {
		return m, err
	}
	return m, errors.Join(json.NewEncoder(entry).Encode(m), archive.Close())
}

// File is a backup whose checksums are right.
type File struct {
	Manifest
	archive *zip.ReadCloser
}

// Open reads all of it once.
func Open(path string) (*File, error) {
	archive, err := zip.OpenReader(path)
	if errors.Is(err, zip.ErrFormat) {
		return nil, fmt.Errorf(`%s is cut short, or is not from "allot backup"`, path)
	}
	if err != nil {
		return nil, err
	}
	f := &File{archive: archive}
	if err := f.check(); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), archive.Close())
	}
	return f, nil
}

func (f *File) check() error {
	err := f.read(manifestName, func(entry io.Reader) error { return json.NewDecoder(io.LimitReader(entry, 16<<20)).Decode(&f.Manifest) })
	switch {
	case err != nil || len(f.Streams) == 0:
		return errors.Join(errors.New(`it is damaged, or is not from "allot backup"`), err)
	case f.Layout > layout || f.Format > event.Version:
		return errors.New("it was written by a newer allot; upgrade this one")
	}
	for _, s := range f.Streams {
		if err := f.read(s.Name, func(entry io.Reader) error { _, err := io.Copy(io.Discard, entry); return err }); err != nil {
			return fmt.Errorf("its copy of %s is damaged: %w", s.Name, err)
		}
	}
	return nil
}

func (f *File) read(name string, use func(io.Reader) error) error {
	entry, err := f.archive.Open(name)
	if err != nil {
		return err
	}
	defer entry.Close()
	return use(entry)
}

// Close lets go of the file.
func (f *File) Close() error { return f.archive.Close() }

// Restore never replaces anything. The log goes last, so a restore that fails can be repeated.
func (f *File) Restore(ctx context.Context, conn *nats.Conn) error {
	js, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	replicas, err := eventlog.Replicas(conn)
	if err != nil {
		return err
	}
	var missing []stream
	for i, s := range f.Streams {
		switch _, err := js.Stream(ctx, s.Name); {
		case errors.Is(err, jetstream.ErrStreamNotFound):
			missing = append([]stream{s}, missing...)
		case err != nil:
			return err
		case i == 0:
			return errors.New("there is a log here already; restore into a new folder or server, before any service has started on it")
		}
	}
	for _, s := range missing {
		if err := s.replicate(replicas); err != nil {
			return err
		}
		if err := f.read(s.Name, func(entry io.Reader) error { return upload(ctx, conn, s.Name, s.description, entry) }); err != nil {
			return fmt.Errorf("restoring %s: %w", s.Name, err)
		}
	}
	return nil
}
