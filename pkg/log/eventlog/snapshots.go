package eventlog

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// SaveSnapshot replaces a service's snapshot. Its first line says which releases can read it.
func (l *Log) SaveSnapshot(ctx context.Context, service string, data []byte) error {
	shape, _, _ := bytes.Cut(data, []byte("\n"))
	_, err := l.snapshots.Put(ctx, jetstream.ObjectMeta{Name: service, Description: fmt.Sprintf("%.64s", shape)}, bytes.NewReader(data))
	return err
}

// Snapshot returns a service's snapshot, its digest checked, or nil if there is none.
// One with another first line is an error, and is not fetched, since it may be larger than any that this release makes.
func (l *Log) Snapshot(ctx context.Context, service, shape string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*requestTimeout) // one that lacks a chunk would never end
	defer cancel()
	info, err := l.snapshots.GetInfo(ctx, service)
	for backoff := (Backoff{}); errors.Is(err, nats.ErrNoResponders) && backoff.Wait(ctx) == nil; { // the servers are starting
		info, err = l.snapshots.GetInfo(ctx, service)
	}
	switch {
	case errors.Is(err, jetstream.ErrObjectNotFound):
		return nil, nil
	case err != nil:
		return nil, err
	case info.Description != shape:
		return nil, errors.New("it is from another release")
	}
	return l.snapshots.GetBytes(ctx, service)
}
