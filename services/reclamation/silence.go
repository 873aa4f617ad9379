package reclamation

import (
	"slices"
	"time"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/runner"
	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

// unreachableAfter is the silence after which a node gets no new work, unless it is lost sooner.
const unreachableAfter = 45 * time.Second

// judge goes by how long a node has been silent, which is zero if it is heard.
func judge(d *runner.Decision, node *state.Node, silentSince time.Time, awaited bool, timeout time.Duration, now time.Time) {
	verdict := node.State
	switch {
	case node.State == api.NodeLeft:
		// It is silent by intent, but work that reached it too late must not wait for its return.
		stranded := slices.ContainsFunc(node.Holds, func(a api.Assignment) bool { return a.Stop == nil || a.Stop.Signal != "SIGKILL" })
		if stranded && !silentSince.IsZero() && d.Due(silentSince.Add(timeout), now) {
			verdict = api.NodeLost
		}
	case silentSince.IsZero():
		verdict = api.NodeReady
	case node.State == api.NodeLost:
	case d.Due(silentSince.Add(timeout), now):
		verdict = api.NodeLost
	case d.Due(silentSince.Add(unreachableAfter), now), awaited && d.Due(silentSince.Add(unstartedAfter), now):
		verdict = api.NodeUnreachable
	}
	if verdict != node.State {
		d.Add(&event.NodeJudged{Node: node.Name, State: verdict})
	}
}
