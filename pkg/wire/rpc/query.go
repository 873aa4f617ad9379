package rpc

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/text/document"
)

// oneCopyTimeout is how long a query waits for the one copy that the server picked, which may hang.
const oneCopyTimeout = 3750 * time.Millisecond

// EveryCopy is the header of a query that each copy of its service is to answer.
const EveryCopy = "Allot-Every-Copy"

// Query asks a service, within the default timeout.
func Query[Result, Question any](ctx context.Context, c *Conn, name api.Query, question Question) (Result, error) {
	ctx, cancel := bounded(ctx)
	defer cancel()
	return Ask[Result](ctx, c, name, question)
}

// Ask is [Query] for as long as ctx allows.
func Ask[Result, Question any](ctx context.Context, c *Conn, name api.Query, question Question) (none Result, err error) {
	body, err := document.EncodeJSON(question)
	if err != nil {
		return none, err
	}
	message := &nats.Msg{Subject: api.QuerySubject(c.User, name), Data: body}
	result, err := persist(ctx, func(ctx context.Context) (Result, error) {
		if message.Header != nil || name == api.QueryEnter { // which must not be acted on twice
			return askOnce[Result](ctx, c, message)
		}
		ctx, cancel := context.WithTimeout(ctx, oneCopyTimeout)
		defer cancel()
		defer func() { message.Header = nats.Header{EveryCopy: {"1"}} }()
		return askOnce[Result](ctx, c, message)
	})
	if c.NATS.IsConnected() {
		err = blame(name, err)
	}
	return result, err
}

func askOnce[Result any](ctx context.Context, c *Conn, question *nats.Msg) (none Result, err error) {
	message, err := c.NATS.RequestMsgWithContext(ctx, question)
	if err != nil {
		return none, c.explain(question.Subject, err)
	}
	var reply api.Reply[Result]
	switch err := json.Unmarshal(message.Data, &reply); {
	case reply.Error != nil:
		return none, reply.Error
	case err != nil || reply.Result == nil:
		return none, errors.Join(errors.New("the gateway's reply is malformed"), err)
	}
	return *reply.Result, nil
}
