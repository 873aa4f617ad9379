// Package client lets a Go program use an allot cluster: submit jobs, follow them, and watch allocations.
//
// What the cluster refuses comes back as an [*api.Error].
package client

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/allotproject/allot/pkg/api"
)

const (
	// tryTimeout bounds one request. It is longer than the gateway ever holds one back.
	tryTimeout = 5 * time.Second
	retryPause = 50 * time.Millisecond
	// defaultTimeout bounds a call whose context has no deadline, unless it is one that waits or follows.
	defaultTimeout = 15 * time.Second
)

// Client is a connection to a cluster. It is safe for concurrent use, and reconnects by itself.
type Client struct {
	conn *nats.Conn
	js   jetstream.JetStream
	user string
}

// Connect opens a connection to a URL such as nats://USER:PASSWORD@HOST:4222, or to several separated by commas.
// The client acts as that user, or as admin if the URL names none.
func Connect(address string, options ...nats.Option) (*Client, error) {
	first, _, _ := strings.Cut(address, ",")
	if !strings.Contains(first, "://") {
		first = "nats://" + first
	}
	server, err := url.Parse(first)
	if err != nil {
		return nil, errors.New("the server's URL is malformed; want nats://USER:PASSWORD@HOST:PORT")
	}
	c := &Client{user: "admin"}
	if _, hasPassword := server.User.Password(); hasPassword {
		c.user = server.User.Username()
	}
	defaults := []nats.Option{
		nats.Name("allot client"), nats.MaxReconnects(-1), nats.ReconnectWait(250 * time.Millisecond),
		nats.CustomInboxPrefix(api.InboxPrefix(c.user)), nats.PermissionErrOnSubscribe(true),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}), // calls report these themselves
	}
	if c.conn, err = nats.Connect(address, append(defaults, options...)...); err != nil {
		return nil, fmt.Errorf("cannot reach the cluster at %s: %w", server.Host, err)
	}
	if c.js, err = jetstream.New(c.conn); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Close ends the connection. Jobs are not affected.
func (c *Client) Close() { c.conn.Close() }

// User is who the client acts as.
func (c *Client) User() string { return c.user }

// request publishes a message to the inbox, and waits for admission's answer.
func request[T any](ctx context.Context, c *Client, subject string, message T) (api.Outcome, error) {
	ctx, cancel := bounded(ctx)
	defer cancel()
	body, err := encode(message)
	if err != nil {
		return api.Outcome{}, err
	}
	id := jetstream.WithMsgID(rand.Text()) // so that trying again cannot store it twice
	ack, err := persist(ctx, func(ctx context.Context) (*jetstream.PubAck, error) {
		ack, err := c.js.Publish(ctx, subject, body, id)
		return ack, c.explain(err)
	})
	if err != nil {
		return api.Outcome{}, fmt.Errorf("the cluster did not confirm the request: %w", err)
	}
	outcome, err := ask[api.Outcome](ctx, c, api.QueryOutcome, api.OutcomeRequest{Request: ack.Sequence})
	if err != nil && transient(err) {
		err = fmt.Errorf("the request is stored and will be acted on, but its outcome is not known yet: %w", err)
	}
	return outcome, err
}

// query asks the gateway, within the default timeout.
func query[Result, Request any](ctx context.Context, c *Client, name api.Query, request Request) (Result, error) {
	ctx, cancel := bounded(ctx)
	defer cancel()
	return ask[Result](ctx, c, name, request)
}

func ask[Result, Request any](ctx context.Context, c *Client, name api.Query, request Request) (none Result, err error) {
	body, err := encode(request)
	if err != nil {
		return none, err
	}
	return persist(ctx, func(ctx context.Context) (Result, error) { return askOnce[Result](ctx, c, name, body) })
}

// persist outlasts a service or server that is restarting, for as long as ctx allows.
func persist[Result any](ctx context.Context, try func(context.Context) (Result, error)) (Result, error) {
	for {
		once, cancel := context.WithTimeout(ctx, tryTimeout)
		result, err := try(once)
		cancel()
		if err == nil || !transient(err) {
			return result, err
		}
		if pause(ctx, retryPause) != nil {
			return result, fmt.Errorf("%w (%w)", err, ctx.Err())
		}
	}
}

func askOnce[Result any](ctx context.Context, c *Client, name api.Query, body []byte) (none Result, err error) {
	message, err := c.conn.RequestWithContext(ctx, api.QuerySubject(c.user, name), body)
	if err != nil {
		return none, c.explain(err)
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

// explain names the cause of a silence. The server reports a denied subject on the side, and never answers.
func (c *Client) explain(err error) error {
	unavailable := func(message string) error { return &api.Error{Code: api.CodeUnavailable, Message: message} }
	switch last := c.conn.LastError(); {
	case errors.Is(err, nats.ErrNoResponders):
		return unavailable("no gateway is running")
	case errors.Is(err, jetstream.ErrNoStreamResponse):
		return unavailable("allot has never run on this server")
	case errors.Is(err, nats.ErrMaxPayload):
		return &api.Error{Code: api.CodeInvalid, Message: fmt.Sprintf("it is far over the size limit of %d KiB; move long arguments to a file", api.MaxJobBytes>>10)}
	case !errors.Is(err, context.DeadlineExceeded):
		return err
	case errors.Is(last, nats.ErrPermissionViolation) && strings.Contains(last.Error(), "Publish"):
		return &api.Error{Code: api.CodeForbidden, Message: last.Error()}
	}
	return unavailable("the cluster does not answer")
}

func transient(err error) bool {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return refusal.Code == api.CodeUnavailable
	}
	return errors.Is(err, context.DeadlineExceeded)
}

func bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	if _, set := ctx.Deadline(); set {
		return ctx, func() {}
	}
	return context.WithTimeout(ctx, defaultTimeout)
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}

func encode[T any](message T) ([]byte, error) {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(message)
	return []byte(strings.TrimSpace(out.String())), err
}
