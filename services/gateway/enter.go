package gateway

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"

	"github.com/nats-io/nats.go"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/policy"
	"github.com/allotproject/allot/internal/session"
	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

// enter only checks the user and asks the node for a tunnel. What then goes through it does not pass the gateway.
func (g *gateway) enter(ctx context.Context, user string, request api.EnterRequest) (api.Tunnel, error) {
	job, _, err := g.find(user, request.Job)
	var may bool // a lead may not, since that is running code as its user
	g.runner.View(func(s *state.State) {
		may = s.Config.Controls(user, job.User) || job.Kind == api.Inference && policy.MayServe(&s.Config, user, job.Team)
	})
	switch {
	case err != nil:
		return api.Tunnel{}, err
	case !may:
		return api.Tunnel{}, &api.Error{Code: api.CodeForbidden, Message: fmt.Sprintf("job %d is %s's; only they or an administrator may enter it", job.ID, job.User)}
	case job.State == api.Pending:
		return api.Tunnel{}, &api.Error{Code: api.CodeInvalid, Message: fmt.Sprintf(`job %d is not running yet; see "allot why %[1]d"`, job.ID)}
	case job.State.Finished():
		return api.Tunnel{}, &api.Error{Code: api.CodeInvalid, Message: fmt.Sprintf("job %d has finished", job.ID)}
	case request.Rank < 0 || request.Rank >= len(job.Nodes):
		return api.Tunnel{}, &api.Error{Code: api.CodeInvalid, Message: fmt.Sprintf("job %d has no rank %d; it runs on %d node(s), ranked from 0", job.ID, request.Rank, len(job.Nodes))}
	}
	return g.openTunnel(ctx, job.Nodes[request.Rank], session.Open{AttemptID: event.AttemptID{Job: job.ID, Attempt: job.Attempt}, User: user})
}

func (g *gateway) openTunnel(ctx context.Context, node string, open session.Open) (api.Tunnel, error) {
	body, err := json.Marshal(open)
	if err != nil {
		return api.Tunnel{}, err
	}
	var reply api.Reply[api.Tunnel]
	message, err := askNode(ctx, g.runner.Log.Conn(), node, body)
	if err == nil && json.Unmarshal(message.Data, &reply) == nil && reply.Result != nil {
		return *reply.Result, nil
	}
	if reply.Error != nil {
		return api.Tunnel{}, reply.Error
	}
	return api.Tunnel{}, &api.Error{Code: api.CodeUnavailable, Message: fmt.Sprintf("the agent of node %s does not answer", node)}
}

// askNode takes the answer on a subject of the node's own, so that no agent needs to publish to a service's inbox.
func askNode(ctx context.Context, conn *nats.Conn, node string, body []byte) (*nats.Msg, error) {
	answers, err := conn.SubscribeSync(session.OpenedSubject(node, rand.Text()))
	if err != nil {
		return nil, err
	}
	defer func() { _ = answers.Unsubscribe() }()
	if err := conn.PublishRequest(session.OpenSubject(node), answers.Subject, body); err != nil {
		return nil, err
	}
	return answers.NextMsgWithContext(ctx)
}
