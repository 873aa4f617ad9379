package reclamation

import (
	"fmt"

	"github.com/allotproject/allot/pkg/log/runner"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
)

// evacuate ends the attempts on a node's faulty GPUs.
func evacuate(d *runner.Decision, s *state.State, node *state.Node) {
	for _, hold := range node.Holds {
		if fault := node.Fault(hold); fault != "" && s.Working(hold) != nil && !d.Full() {
			reason := fmt.Sprintf("%s (on node %s)", fault, node.Name)
			d.Add(&event.AttemptReclaimed{AttemptID: event.Assigned(hold), Cause: event.Fault, Reason: reason})
		}
	}
}
