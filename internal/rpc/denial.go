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

// unlessDenied ends early, with an [*api.Error] as its cause, if the server has refused a subject.
func (c *Conn) unlessDenied(ctx context.Context, subject string) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	look := time.AfterFunc(denialDelay, func() {
		if last := c.NATS.LastError(); errors.Is(last, nats.ErrPermissionViolation) && strings.Contains(last.Error(), strconv.Quote(subject)) {
			cancel(&api.Error{Code: api.CodeForbidden, Message: fmt.Sprintf(`%s's role does not allow this; see "allot whoami" (%v)`, c.User, last)})
		}
	})
	return ctx, func() {
		look.Stop()
		cancel(nil)
	}
}
