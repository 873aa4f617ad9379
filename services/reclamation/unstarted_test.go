package reclamation

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
)

func TestWorkIsRecalledOnlyIfItsNodeCannotHaveGotIt(t *testing.T) {
	began := time.Unix(1e9, 0)
	var s state.State
	for _, e := range []event.Event{
		&event.NodeRegistered{OnNode: event.OnNode{Node: "n0"}},
		&event.JobAdmitted{Job: 1},
		&event.Allocation{Header: event.Header{Time: began.Add(time.Second)}, Node: "n0", Assignments: []api.Assignment{{Job: 1, Attempt: 1}}},
	} {
		s.Apply(e)
	}
	for _, heard := range []bool{true, false} {
		c := NewCore().(*core)
		for now := began; now.Before(began.Add(2 * silentAfter)); now = now.Add(time.Second) {
			if c.Listen(&s, now, true); heard && now.Equal(began) {
				c.Heartbeat("n0", now)
			}
		}
		assert.Equal(t, heard, c.unstarted(&s, s.Nodes[0], c.silent["n0"]) == nil, "heard: %v", heard)
	}
}
