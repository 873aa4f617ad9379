package gateway

import (
	"fmt"
	"sync"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/quota"
	"github.com/allotproject/allot/pkg/model/rules"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/services/solver/schedule"
)

// viewer shows jobs as they are at one instant. It plans at most once, and only if some job waits.
type viewer struct {
	state     *state.State
	standing  func() *quota.Standing
	summaries func() map[api.JobID]string
}

func newViewer(s *state.State) viewer {
	now := time.Now().UTC()
	return viewer{
		state:     s,
		standing:  sync.OnceValue(func() *quota.Standing { return quota.NewStanding(s, now) }),
		summaries: sync.OnceValue(func() map[api.JobID]string { return schedule.Decide(s, now).Summaries() }),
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
	case job.BrokenBy != 0:
		view.Reason = fmt.Sprintf("job %d, which it needs, did not succeed", job.BrokenBy)
	case view.State == api.Pending:
		view.Reason = v.summaries()[v.state.StandIn(job)]
	case job.Attempt.Cause == event.Displaced:
		view.Reason = rules.Rights[job.Attempt.Displacement.Right]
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
