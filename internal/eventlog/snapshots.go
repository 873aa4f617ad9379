package eventlog

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// SaveSnapshot replaces a service's snapshot.
func (l *Log) SaveSnapshot(ctx context.Context, service string, data []byte) error {
	_, err := l.snapshots.PutBytes(ctx, service, data)
	return err
}

// Snapshot returns a service's snapshot, its digest checked, or nil if there is none.
func (l *Log) Snapshot(ctx context.Context, service string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*requestTimeout) // one that lacks a chunk would never end
	defer cancel()
	data, err := l.snapshots.GetBytes(ctx, service)
	for backoff := (Backoff{}); errors.Is(err, nats.ErrNoResponders) && backoff.Wait(ctx) == nil; { // the servers are starting
		data, err = l.snapshots.GetBytes(ctx, service)
	}
	if errors.Is(err, jetstream.ErrObjectNotFound) {
		return nil, nil
	}
	return data, err
}
