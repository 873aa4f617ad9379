// Package reclamation decides what the cluster can no longer count on: nodes that have gone silent,
// and GPUs whose job will not die.
package reclamation

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/runner"
	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

// unreachableAfter is the silence after which a node gets no new work, unless it is lost sooner.
const unreachableAfter = 45 * time.Second

// Run serves until ctx ends.
func Run(ctx context.Context, env runner.Env) error {
	c := newCore()
	return runner.Run(ctx, env, event.Reclamation, c, c.listen)
}

// NewCore is the service without its I/O.
func NewCore() runner.Core { return newCore() }

type core struct {
	// silent has the nodes that this copy has a view on: since when each is silent, or zero if it is heard.
	silent map[string]time.Time
}

func newCore() *core { return &core{silent: map[string]time.Time{}} }

// Hear implements [runner.Listener].
func (c *core) Hear(node string, silentSince time.Time) { c.silent[node] = silentSince }

func (c *core) Decide(s *state.State, now time.Time) (d runner.Decision) {
	settings := s.Config.Settings()
	for _, node := range s.Nodes {
		if since, observed := c.silent[node.Name]; observed && !d.Full() {
			judge(&d, node, since, settings.NodeTimeout.Std(), now)
		}
		if node.Withholds {
			fence(&d, s, node)
		}
	}
	for _, job := range s.Running {
		if notice := job.Attempt.Notice; notice != nil {
			due := job.Attempt.NoticeAt.Add(notice.Grace.Std() + settings.KillTimeout.Std())
			if d.Due(due, now) {
				c.cordon(&d, s, job)
			}
		}
	}
	return d
}

func judge(d *runner.Decision, node *state.Node, silentSince time.Time, timeout time.Duration, now time.Time) {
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
	case d.Due(silentSince.Add(unreachableAfter), now):
		verdict = api.NodeUnreachable
	}
	if verdict != node.State {
		d.Add(&event.NodeJudged{Node: node.Name, State: verdict})
	}
}

// cordon gives up on the members that have outlasted their kill. A silent node may just be unable to say that they died.
func (c *core) cordon(d *runner.Decision, s *state.State, job *state.Job) {
	for _, member := range job.Attempt.Members {
		if member.Exit != nil || !c.silent[member.Node].IsZero() || d.Full() {
			continue
		}
		for _, hold := range s.Nodes.Find(member.Node).Holds {
			if event.Assigned(hold) == job.AttemptID() {
				reason := fmt.Sprintf("job %d did not die when it was killed", job.ID)
				d.Add(&event.GPUsCordoned{AttemptID: job.AttemptID(), Node: member.Node, GPUs: hold.GPUs, Reason: reason})
			}
		}
	}
}
