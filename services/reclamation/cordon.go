package reclamation

import (
	"fmt"
	"slices"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/runner"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
)

// part is an attempt on one node.
type part struct {
	event.AttemptID
	node string
}

// cordon gives up on the members that have outlasted their kill. Their time runs from when their node can have known
// of the notice: not while the solver has yet to pass it on, nor while the node is silent. They are still running
// then, and giving up would let the job start a second time.
func (c *core) cordon(d *runner.Decision, s *state.State, job *state.Job, patience time.Duration, now time.Time) {
	id := job.AttemptID()
	for _, member := range job.Attempt.Members {
		key, allocated := part{id, member.Node}, s.Nodes.Find(member.Node).Allocated
		i := slices.IndexFunc(allocated, func(a api.Assignment) bool { return event.Assigned(a) == id && a.Stop != nil })
		if member.Exit != nil || i < 0 || !c.silent[member.Node].IsZero() {
			delete(c.told, key)
			continue
		}
		if _, known := c.told[key]; !known {
			c.told[key] = now
		}
		if d.Due(c.told[key].Add(job.Attempt.Notice.Grace.Std()+patience), now) && !d.Full() {
			reason := fmt.Sprintf("job %d did not die when it was killed", job.ID)
			d.Add(&event.GPUsCordoned{AttemptID: id, Node: member.Node, GPUs: allocated[i].GPUs, Reason: reason})
			// If the log refuses this, as with a full disk, it may have refused the node's report too. The wait begins again.
			c.told[key] = now.Add(-job.Attempt.Notice.Grace.Std())
			d.WakeBy(now.Add(patience))
		}
	}
}

func (c *core) forgetConcluded(s *state.State) {
	for key := range c.told {
		if job := s.Running.Find(key.Job); job == nil || job.AttemptID() != key.AttemptID {
			delete(c.told, key)
		}
	}
}
