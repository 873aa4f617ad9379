package gateway

import (
	"context"
	"fmt"
	"slices"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

func (g *gateway) logs(ctx context.Context, user string, request api.LogsRequest) (page api.LogsPage, err error) {
	// Look at the job first: all output is stored before the exit that finishes it.
	view, admitted, err := g.find(user, request.Job)
	if err != nil {
		return page, err
	}
	if admitted == 0 {
		return page, &api.Error{Code: api.CodeForbidden, Message: fmt.Sprintf("job %d is %s's; only they or an administrator may read its output, or a lead of its team", view.ID, view.User)}
	}
	page.Finished = view.State.Finished()
	page.Output, page.Cursor, err = g.runner.Log.ReadOutput(ctx, request)
	return page, err
}

// source is where one attempt wrote output on one node.
type source struct {
	Attempt, Rank int
	Node          string
	// Bytes is how much, once its agent has said so.
	Bytes *int64 `json:",omitempty"`
}

func (h *history) noteSources(s *state.State, e event.Event) {
	switch e := e.(type) {
	case *event.Allocation:
		for _, a := range e.Assignments {
			if past := h.Jobs[a.Job]; past != nil && !s.Nodes.Find(e.Node).Told(event.Assigned(a)) {
				past.Sources = append(past.Sources, source{Attempt: a.Attempt, Rank: a.Gang.Rank, Node: e.Node})
			}
		}
	case *event.AttemptExited:
		if past := h.Jobs[e.Job]; past != nil {
			if i := slices.IndexFunc(past.Sources, func(from source) bool { return from.Attempt == e.Attempt && from.Node == e.Node }); i >= 0 {
				past.Sources[i].Bytes = e.OutputBytes
			}
		}
	}
}
