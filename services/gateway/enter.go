package gateway

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/session"
	"github.com/allotproject/allot/pkg/api"
)

// enter only checks the user and asks the node for a tunnel. What then goes through it does not pass the gateway.
func (g *gateway) enter(ctx context.Context, user string, request api.EnterRequest) (api.Tunnel, error) {
	job, admitted, err := g.find(user, request.Job)
	switch {
	case err != nil:
		return api.Tunnel{}, err
	case admitted == 0:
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
	message, err := g.runner.Log.Conn().RequestWithContext(ctx, session.OpenSubject(node), body)
	if err == nil && json.Unmarshal(message.Data, &reply) == nil && reply.Result != nil {
		return *reply.Result, nil
	}
	if reply.Error != nil {
		return api.Tunnel{}, reply.Error
	}
	return api.Tunnel{}, &api.Error{Code: api.CodeUnavailable, Message: fmt.Sprintf("the agent of node %s does not answer", node)}
}
