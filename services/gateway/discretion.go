package gateway

import (
	"fmt"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/spec"
)

// Why an attempt failed may quote its command, folder, image or data, so that stays within its team.

const withheld = "the cause is for its team to see"

func inside(config *cluster.Config, user, owner, team string) bool {
	return config.Oversees(user, owner, team) || spec.Belongs(config, user, team)
}

// showTo is [viewer.show] for one user's eyes.
func (v viewer) showTo(user string, past *record) api.Job {
	view := v.show(past)
	if view.State == api.Failed && !inside(&v.state.Config, user, past.User, past.Team) {
		if view.Reason = withheld; view.ExitCode != nil {
			view.Reason = fmt.Sprintf("exit status %d", *view.ExitCode)
		}
	}
	return view
}

// discreet is an event as someone outside its job's team may hear of it.
func discreet(e event.Event) event.Event {
	switch e := e.(type) {
	case *event.JobRequeued:
		if e.Cause == event.Fault || e.Cause == event.Failure || e.Cause == event.Unstaged {
			return &event.JobRequeued{Header: e.Header, Lost: e.Lost, Reason: withheld}
		}
	case *event.JobFinished:
		if e.State == api.Failed {
			return &event.JobFinished{Header: e.Header, State: e.State, Reason: withheld}
		}
	}
	return e
}
