package backup

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/wire/access"
)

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
	js, err := access.JetStream(conn)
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
