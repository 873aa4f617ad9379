package audit

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
)

func TestFaults(t *testing.T) {
	on := event.OnNode{Node: "n"}
	given := func(job api.JobID, milli int) api.Assignment {
		return api.Assignment{Job: job, Attempt: 1, GPUs: []string{"g"}, Slice: api.Slice{Milli: milli}}
	}
	allocation := func(all ...api.Assignment) event.Event { return &event.Allocation{Node: "n", Assignments: all} }
	exit := &event.AttemptExited{OnNode: on, AttemptID: event.AttemptID{Job: 1, Attempt: 1}}
	finish := &event.JobFinished{AttemptID: event.AttemptID{Job: 1}}
	for name, c := range map[string]struct {
		events []event.Event
		fault  string
	}{
		"one after the other":   {[]event.Event{allocation(given(1, 0)), exit, allocation(given(2, 0))}, ""},
		"two halves":            {[]event.Event{allocation(given(1, 500), given(2, 500))}, ""},
		"before the first exit": {[]event.Event{allocation(given(1, 0)), allocation(given(2, 0))}, "g is given to job 2 while job 1 holds it"},
		"more than a whole":     {[]event.Event{allocation(given(1, 500), given(2, 750))}, "g is given to job 2 while job 1 holds it"},
		"two ends":              {[]event.Event{finish, finish}, "job 1 finishes twice"},
		"two answers":           {[]event.Event{&event.JobRejected{Answer: event.Answer{Request: 1}}}, "request 1 is answered twice"},
	} {
		var a Audit
		a.Add(&event.NodeRegistered{OnNode: on, Inventory: event.Inventory{Devices: []event.Device{{UUID: "g"}}}})
		a.Add(&event.JobAdmitted{Answer: event.Answer{Request: 1}, Job: 1, Terms: event.Terms{GPUs: 1}, Array: api.Array{Count: 2}})
		for _, e := range c.events {
			a.Add(e)
		}
		if c.fault == "" {
			assert.Empty(t, a.Faults, name)
		} else if assert.Len(t, a.Faults, 1, name) {
			assert.Contains(t, a.Faults[0], c.fault, name)
		}
	}
}
