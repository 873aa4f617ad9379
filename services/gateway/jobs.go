package gateway

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/policy"
	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

// pageBytes is roughly how much of a list goes into one reply.
const pageBytes = 400 << 10

func noSuchJob(id api.JobID) error {
	return &api.Error{Code: api.CodeNotFound, Message: fmt.Sprintf("there is no job %d", id)}
}

func (g *gateway) outcome(ctx context.Context, user string, request api.OutcomeRequest) (api.Outcome, error) {
	var found answer
	err := g.runner.Await(ctx, func(s *state.State) bool {
		found = g.history.Answers[request.Request]
		return s.LastRequest >= request.Request
	})
	switch {
	case err != nil:
		return api.Outcome{}, &api.Error{Code: api.CodeUnavailable, Message: "admission has not answered yet"}
	case found.User != user:
		return api.Outcome{}, &api.Error{Code: api.CodeNotFound, Message: fmt.Sprintf("request %d is not a recent one of yours", request.Request)}
	case found.Refusal != nil:
		return api.Outcome{}, found.Refusal
	}
	return found.Outcome, nil
}

// viewer shows jobs as they are at one instant. It plans at most once, and only if some job waits.
type viewer struct {
	state     *state.State
	standing  func() *policy.Standing
	summaries func() map[api.JobID]string
}

func newViewer(s *state.State) viewer {
	now := time.Now().UTC()
	return viewer{
		state:     s,
		standing:  sync.OnceValue(func() *policy.Standing { return policy.NewStanding(s, now) }),
		summaries: sync.OnceValue(func() map[api.JobID]string { return policy.Decide(s, now).Summaries() }),
	}
}

func (v viewer) show(past *record) api.Job {
	view, job := past.Job, v.state.Job(past.ID)
	if job == nil {
		return view
	}
	view.State = job.State()
	if showAttempt(&view, job); job.Attempt != nil {
		view.SharesWith = job.Attempt.Sharing.With
	}
	switch {
	case job.CancelledBy != "":
		view.Reason = "cancelled by " + job.CancelledBy
	case view.State == api.Pending:
		view.Reason = v.summaries()[job.ID]
	case job.Attempt.Cause == event.Displaced:
		view.Reason = policy.Rights[job.Attempt.Displacement.Right]
	case job.Attempt.Reclaimed != "":
		view.Reason = job.Attempt.Reclaimed
	case view.State == api.Stopping:
		view.Reason = stopReasons[job.Attempt.Cause]
	default:
		view.Borrowing = v.standing().Borrowing(job.ID)
		view.Flags = job.Attempt.Flags
	}
	return view
}

var stopReasons = map[event.Cause]string{
	event.Retired:     "it is no longer wanted",
	event.TimeLimit:   "it reached its time limit",
	event.Failure:     "its command failed on one of its nodes",
	event.Fault:       "one of its nodes had a fault",
	event.Unstaged:    "one of its nodes must copy its data anew",
	event.Interrupted: "one of its nodes is shutting down",
}

// find shows one job, with the log sequence of its admission if the user may look inside it.
func (g *gateway) find(user string, id api.JobID) (view api.Job, admitted uint64, err error) {
	g.runner.View(func(s *state.State) {
		var past *record
		if past, err = g.record(id); err == nil {
			view = newViewer(s).showTo(user, past)
			if s.Config.Oversees(user, past.User, past.Team) || past.Kind == api.Inference && policy.MayServe(&s.Config, user, past.Team) {
				admitted = past.Admitted
			}
		}
	})
	return view, admitted, err
}

func (g *gateway) job(ctx context.Context, user string, request api.JobRequest) (api.Job, error) {
	if request.Wait {
		// Running out of patience is no error: the answer then shows the job unfinished.
		_ = g.runner.Await(ctx, func(s *state.State) bool { return s.Job(request.Job) == nil })
		ctx = context.WithoutCancel(ctx)
	}
	view, seq, err := g.find(user, request.Job)
	if seq == 0 {
		return view, err
	}
	admitted, _, err := g.runner.Log.Admission(ctx, seq)
	if err != nil {
		return view, err
	}
	view.Command = admitted.Command
	return view, nil
}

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
