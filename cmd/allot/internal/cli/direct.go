package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"

	"github.com/allotproject/allot/pkg/wire/rpc"
)

// Direct runs something that uses JetStream itself rather than the services, which needs an administrator.
func Direct(ctx context.Context, run func(context.Context, *nats.Conn) error) error {
	profile, err := Profile()
	if err != nil {
		return err
	}
	// The server reports a denied subject on the side, and never answers.
	ctx, deny := context.WithCancelCause(ctx)
	defer deny(nil)
	conn, err := rpc.Dial(profile.URL, profile.Trust, nats.NoReconnect(), nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
		if errors.Is(err, nats.ErrPermissionViolation) {
			deny(fmt.Errorf("only an administrator may read the cluster's history, and NATS must allow them this subject: %w", err))
		}
	}))
	if err != nil {
		return err
	}
	defer conn.NATS.Close()
	if err = run(ctx, conn.NATS); ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
