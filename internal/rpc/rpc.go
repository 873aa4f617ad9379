// Package rpc is a user's side of the cluster's subjects: requests to admission, and queries. The Go client and the
// HTTP API are both built on it.
package rpc

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/allotproject/allot/internal/access"
	"github.com/allotproject/allot/pkg/api"
)

const (
	// tryTimeout bounds one request. It is longer than the gateway ever holds one back.
	tryTimeout = 5 * time.Second
	// oneCopyTimeout is how long a query waits for the one copy that the server picked, which may hang.
	oneCopyTimeout = 3750 * time.Millisecond
	// connectTries get past an issuer that hangs, since the server picks one at random each time.
	connectTries = 4
	retryPause   = 50 * time.Millisecond
	// defaultTimeout bounds a call whose context has no deadline, unless it is one that waits or follows.
	defaultTimeout = 15 * time.Second
)

// EveryCopy is the header of a query that each copy of its service is to answer.
const EveryCopy = "Allot-Every-Copy"

// ChargebackQueries are those that the gateway does not answer.
var ChargebackQueries = []api.Query{api.QueryUsage, api.QueryStatement, api.QueryQueue, api.QueryEfficiency}

// Conn is one user's connection.
type Conn struct {
	NATS *nats.Conn
	User string
	js   jetstream.JetStream
}

// Dial acts as the user that the first URL names, or else as admin.
func Dial(address string, options ...nats.Option) (*Conn, error) {
	first, _, _ := strings.Cut(address, ",")
	if !strings.Contains(first, "://") {
		first = "nats://" + first
	}
	server, err := url.Parse(first)
	if err != nil {
		return nil, errors.New("the server's URL is malformed; want nats://USER:PASSWORD@HOST:PORT")
	}
	c := &Conn{User: "admin"}
	if _, hasPassword := server.User.Password(); hasPassword {
		c.User = server.User.Username()
	}
	defaults := []nats.Option{
		nats.Name("allot client"), nats.MaxReconnects(-1), nats.ReconnectWait(250 * time.Millisecond),
		nats.CustomInboxPrefix(api.InboxPrefix(c.User)), nats.PermissionErrOnSubscribe(true),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}), // calls report these themselves
	}
	options = slices.Concat(defaults, []nats.Option{access.FromURL(address).Trust}, options)
	for range connectTries {
		if c.NATS, err = nats.Connect(address, options...); !access.Unanswered(err) {
			break
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot reach the cluster at %s: %w", server.Host, access.Explain(err))
	}
	if c.js, err = jetstream.New(c.NATS); err != nil {
		c.NATS.Close()
		return nil, err
	}
	return c, nil
}

// Request publishes a message to the inbox, and waits for admission's answer.
func Request[T any](ctx context.Context, c *Conn, subject string, message T) (api.Outcome, error) {
	body, err := encode(message)
	if err != nil {
		return api.Outcome{}, err
	}
	request := &nats.Msg{Subject: subject, Header: nats.Header{}, Data: body}
	if subject == api.SubmitSubject(c.User) {
		return c.submit(ctx, request)
	}
	return c.request(ctx, request)
}

func (c *Conn) request(ctx context.Context, message *nats.Msg) (api.Outcome, error) {
	ctx, cancel := bounded(ctx)
	defer cancel()
	id := jetstream.WithMsgID(rand.Text()) // so that trying again cannot store it twice
	ack, err := persist(ctx, func(ctx context.Context) (*jetstream.PubAck, error) {
		ctx, cancel := c.unlessDenied(ctx, message.Subject)
		defer cancel()
		ack, err := c.js.PublishMsg(ctx, message, id)
		if denial, denied := errors.AsType[*api.Error](context.Cause(ctx)); denied {
			return nil, denial
		}
		return ack, c.explain(err)
	})
	if err != nil {
		return api.Outcome{}, fmt.Errorf("the cluster did not confirm the request: %w", err)
	}
	outcome, err := Ask[api.Outcome](ctx, c, api.QueryOutcome, api.OutcomeRequest{Request: ack.Sequence})
	if err != nil && transient(err) {
		err = fmt.Errorf("the request is stored and will be acted on, but its outcome is not known yet: %w", err)
	}
	return outcome, err
}

// Query asks a service, within the default timeout.
func Query[Result, Question any](ctx context.Context, c *Conn, name api.Query, question Question) (Result, error) {
	ctx, cancel := bounded(ctx)
	defer cancel()
	return Ask[Result](ctx, c, name, question)
}

// Ask is [Query] for as long as ctx allows.
func Ask[Result, Question any](ctx context.Context, c *Conn, name api.Query, question Question) (none Result, err error) {
	body, err := encode(question)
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
	return result, c.blame(name, err)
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
		if Pause(ctx, retryPause) != nil {
			return result, fmt.Errorf("%w (%w)", err, ctx.Err())
		}
	}
}

func askOnce[Result any](ctx context.Context, c *Conn, question *nats.Msg) (none Result, err error) {
	message, err := c.NATS.RequestMsgWithContext(ctx, question)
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
func (c *Conn) explain(err error) error {
	unavailable := func(message string) error { return &api.Error{Code: api.CodeUnavailable, Message: message} }
	switch last := c.NATS.LastError(); {
	case errors.Is(err, nats.ErrNoResponders):
		return unavailable("no gateway is running")
	case errors.Is(err, jetstream.ErrNoStreamResponse):
		return unavailable("allot has never run on this server, or the servers have no leader")
	case errors.Is(err, nats.ErrMaxPayload):
		return &api.Error{Code: api.CodeInvalid, Message: fmt.Sprintf("it is far over the size limit of %d KiB; move long arguments to a file", api.MaxJobBytes>>10)}
	case !errors.Is(err, context.DeadlineExceeded):
		return err
	case errors.Is(last, nats.ErrPermissionViolation) && strings.Contains(last.Error(), "Publish"):
		return &api.Error{Code: api.CodeForbidden, Message: last.Error()}
	}
	return unavailable("the cluster does not answer")
}

// blame does not put the chargeback service's silence down to the gateway.
func (c *Conn) blame(name api.Query, err error) error {
	known, ok := errors.AsType[*api.Error](err)
	if ok && transient(known) && slices.Contains(ChargebackQueries, name) && c.NATS.IsConnected() && !strings.Contains(known.Message, "chargeback") {
		return &api.Error{Code: api.CodeUnavailable, Message: `the chargeback service is not running, or is still rebuilding its ledger; "allot serve chargeback" starts it`}
	}
	return err
}

func transient(err error) bool {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return refusal.Code == api.CodeUnavailable
	}
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok {
		const earlierTryInFlight = 10158
		return refusal.Code == http.StatusServiceUnavailable || refusal.ErrorCode == earlierTryInFlight
	}
	return errors.Is(err, context.DeadlineExceeded)
}

func bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	if _, set := ctx.Deadline(); set {
		return ctx, func() {}
	}
	return context.WithTimeout(ctx, defaultTimeout)
}

// Pause waits, unless ctx ends.
func Pause(ctx context.Context, d time.Duration) error {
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
