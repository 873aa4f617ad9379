package ledger

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
)

// A service's event that is far behind an agent's looks the same whether it was held up or the agent's was misdated.
func TestALateDecisionIsToldFromAClockThatIsAhead(t *testing.T) {
	id, node := event.AttemptID{Job: 1, Attempt: 1}, event.OnNode{Node: "n0"}
	by := func(writer event.Writer, second int64, e event.Event) event.Event {
		event.Stamp(e, writer, time.Unix(1e9+second, 0))
		return e
	}
	for name, tc := range map[string]struct {
		finished int64
		want     time.Duration
	}{
		"it was held up through an outage": {finished: 601, want: 4 * time.Second},
		"the server's clock was ahead":     {finished: 31, want: 24 * time.Second}, // from its allocation, to 6 s before the next decision
	} {
		var tally Tally
		var s state.State
		var billed int64
		for _, e := range []event.Event{
			by(event.Agent("n0"), 0, &event.NodeRegistered{OnNode: node, Inventory: event.Inventory{Devices: []event.Device{{UUID: "a"}}}}),
			by(event.Admission, 0, &event.JobAdmitted{Job: 1, Terms: event.Terms{Team: "default", GPUs: 1}}),
			by(event.Solver, 0, &event.Allocation{Node: "n0", Assignments: []api.Assignment{{Job: 1, Attempt: 1, GPUs: []string{"a"}}}}),
			by(event.Agent("n0"), 600, &event.AttemptStarted{OnNode: node, AttemptID: id, Age: api.Duration(10 * time.Second)}),
			by(event.Agent("n0"), 600, &event.AttemptExited{OnNode: node, AttemptID: id, Age: api.Duration(6 * time.Second)}),
			by(event.Forecaster, 30, &event.JobPredicted{Job: 1}),
			by(event.Preemption, tc.finished, &event.JobFinished{AttemptID: id, State: api.Succeeded}),
		} {
			for _, entry := range tally.Fold(&s, e) {
				if entry.Kind == Billed {
					billed += entry.Time
				}
			}
			s.Apply(e)
		}
		assert.Equal(t, int64(event.Whole)*tc.want.Milliseconds(), billed, name)
	}
}
