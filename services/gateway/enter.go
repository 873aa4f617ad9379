package gateway

import (
	"context"
	"fmt"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/desk"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/spec"
	"github.com/allotproject/allot/pkg/model/state"
)

// enter only checks the user and asks the node for a tunnel. What then goes through it does not pass the gateway.
func (g *gateway) enter(ctx context.Context, user string, request api.EnterRequest) (api.Tunnel, error) {
	job, _, err := g.find(user, request.Job)
	var may bool // a lead may not, since that is running code as its user
	g.runner.View(func(s *state.State) {
		may = s.Config.Controls(user, job.User) || job.Kind == api.Inference && spec.MayServe(&s.Config, user, job.Team)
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
	open := desk.Open{AttemptID: event.AttemptID{Job: job.ID, Attempt: job.Attempt}, User: user}
	return desk.Ask[api.Tunnel](ctx, g.runner.Log.Conn(), job.Nodes[request.Rank], desk.AskOpen, open)
}
