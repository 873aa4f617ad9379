// Package gateway answers users' questions about the cluster. It writes nothing: it folds the log into what each user
// may see, and an answer reflects at least all that was logged before the question.
package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/allotproject/allot/internal/document"
	"github.com/allotproject/allot/internal/notify"
	"github.com/allotproject/allot/internal/runner"
	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

const (
	// patience is how long a question may wait for something to happen. The client then asks again.
	patience = 3 * time.Second
	// maxInFlight bounds the questions being answered at once, most of which are waits.
	maxInFlight = 10_000
)

// Run serves until ctx ends.
func Run(ctx context.Context, env runner.Env) error {
	g := &gateway{}
	return runner.Run(ctx, env, "gateway", g, g.serve, g.announceEndpoints, g.serveDiscovery,
		g.notifier("webhook", notify.Post), g.notifier("email", notify.Mail))
}

type gateway struct {
	runner  *runner.Runner
	history history
}

func (*gateway) Decide(*state.State, time.Time) runner.Decision { return runner.Decision{} }

// handler answers a user's request with the body of a reply.
type handler func(ctx context.Context, user string, request []byte) []byte

func (g *gateway) handlers() map[api.Query]handler {
	return map[api.Query]handler{
		api.QueryOutcome:  handle(g, g.outcome),
		api.QueryJobs:     handle(g, g.jobs),
		api.QueryJob:      handle(g, g.job),
		api.QueryWhy:      handle(g, g.why),
		api.QueryLogs:     handle(g, g.logs),
		api.QueryEnter:    handle(g, g.enter),
		api.QueryNodes:    handle(g, g.nodes),
		api.QueryTeams:    handle(g, g.teams),
		api.QueryConfig:   handle(g, g.config),
		api.QueryServices: handle(g, g.services),
		api.QueryService:  handle(g, g.service),
		api.QueryPreview:  handle(g, g.preview),
	}
}

func (g *gateway) serve(ctx context.Context, r *runner.Runner) error {
	g.runner = r
	handlers, slots := g.handlers(), make(chan struct{}, maxInFlight)
	subscription, err := r.Log.Conn().QueueSubscribe(api.QuerySubject("*", "*"), "gateway", func(message *nats.Msg) {
		// The gateway may publish where users may not, so it answers to inboxes only.
		if !strings.HasPrefix(message.Reply, "_INBOX") && !strings.HasPrefix(message.Reply, "_R_.") {
			return
		}
		tokens := strings.Split(message.Subject, ".")
		user, answer := tokens[2], handlers[api.Query(tokens[3])]
		if answer == nil {
			_ = message.Respond(refusal(&api.Error{Code: api.CodeNotFound, Message: "this cluster does not know that query; it may need an upgrade"}))
			return
		}
		slots <- struct{}{}
		go func() {
			defer func() { <-slots }()
			if err := message.Respond(answer(ctx, user, message.Data)); errors.Is(err, nats.ErrMaxPayload) {
				_ = message.Respond(refusal(&api.Error{Code: api.CodeInvalid, Message: "the answer is larger than the server's max_payload"}))
			}
		}()
	})
	if err != nil {
		return err
	}
	<-ctx.Done()
	return subscription.Unsubscribe()
}

func handle[Request, Result any](g *gateway, answer func(context.Context, string, Request) (Result, error)) handler {
	return func(ctx context.Context, user string, body []byte) []byte {
		if len(body) == 0 {
			body = []byte("{}")
		}
		request, err := document.ParseJSON[Request](body)
		if err != nil {
			return refusal(&api.Error{Code: api.CodeInvalid, Message: err.Error()})
		}
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		if err := g.runner.Sync(ctx); err != nil {
			return refusal(err)
		}
		result, err := answer(ctx, user, request)
		if err != nil {
			return refusal(err)
		}
		return encode(api.Reply[Result]{Result: &result})
	}
}

func refusal(cause error) []byte {
	known, ok := errors.AsType[*api.Error](cause)
	if !ok {
		known = &api.Error{Code: api.CodeUnavailable, Message: "the gateway cannot read the log: " + cause.Error()}
	}
	return encode(api.Reply[struct{}]{Error: known})
}

func encode[T any](reply api.Reply[T]) []byte {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(reply); err != nil {
		return refusal(err)
	}
	return []byte(out.String())
}
