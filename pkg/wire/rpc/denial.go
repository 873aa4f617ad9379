package rpc

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/allotproject/allot/pkg/api"
)

// denialDelay is long enough for the server to have objected. If it has not yet, [Conn.explain] finds out later.
const denialDelay = 250 * time.Millisecond

// denial is nil unless the server has refused a subject, which it reports on the side and never answers. The
// connection keeps that report, so it says nothing about any other subject.
func (c *Conn) denial(subject string) error {
	if last := c.NATS.LastError(); errors.Is(last, nats.ErrPermissionViolation) && strings.Contains(last.Error(), strconv.Quote(subject)) {
		return &api.Error{Code: api.CodeForbidden, Message: fmt.Sprintf(`%s's role does not allow this; see "allot whoami" (%v)`, c.User, last)}
	}
	return nil
}

// unlessDenied ends early if the server has refused a subject.
func (c *Conn) unlessDenied(ctx context.Context, subject string) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	look := time.AfterFunc(denialDelay, func() {
		if c.denial(subject) != nil {
			cancel()
		}
	})
	return ctx, func() {
		look.Stop()
		cancel()
	}
}
