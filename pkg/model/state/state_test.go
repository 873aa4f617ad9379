package state

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
)

// fold starts from one node with the GPUs a and b, and jobs 1 and 2 waiting.
func fold(events ...event.Event) *State {
	s := &State{}
	setUp := []event.Event{
		&event.NodeRegistered{OnNode: n0, Inventory: event.Inventory{Devices: []event.Device{{UUID: "a"}, {UUID: "b"}}}},
		&event.JobAdmitted{Job: 1}, &event.JobAdmitted{Job: 2},
	}
	for _, e := range append(setUp, events...) {
		s.Apply(e)
	}
	return s
}

var n0 = event.OnNode{Node: "n0"}

func on(gpu string, job api.JobID, attempt int) api.Assignment {
	return api.Assignment{Job: job, Attempt: attempt, GPUs: []string{gpu}}
}

func allocate(assignments ...api.Assignment) event.Event {
	return &event.Allocation{Node: "n0", Assignments: assignments}
}

// exit ends the first attempt of job 1.
func exit(code int) event.Event {
	return &event.AttemptExited{OnNode: n0, AttemptID: event.AttemptID{Job: 1, Attempt: 1}, Exit: event.Exit{Code: code}}
}

func TestMeasurementsAndRefusalsCauseNoRound(t *testing.T) {
	refused := &event.JobRejected{Answer: event.Answer{Request: 7}}
	s := fold(&event.AttemptMeasured{OnNode: n0}, &event.JobDuplicate{}, &event.RequestRejected{}, &event.RequestRepeated{}, refused)
	assert.Equal(t, fold().Revision, s.Revision)
	assert.EqualValues(t, 7, s.LastRequest)
}

func TestAllocationHoldsItsGPUsEvenIfTheJobJustFinished(t *testing.T) {
	finished := &event.JobFinished{AttemptID: event.AttemptID{Job: 1}, State: api.Cancelled}
	for _, order := range [][]event.Event{{finished, allocate(on("a", 1, 1))}, {allocate(on("a", 1, 1)), finished}} {
		s := fold(order...)
		node := s.Nodes[0]
		assert.Nil(t, s.Job(1))
		assert.Equal(t, []string{"b"}, node.Free())
		assert.Equal(t, &kill, node.Holds[0].Stop)
		assert.True(t, node.Outdated())

		s.Apply(exit(137))
		assert.Equal(t, []string{"a", "b"}, node.Free())
	}
}

func TestAllocationDoesNotReviveWhatExitedMeanwhile(t *testing.T) {
	s := fold(allocate(on("a", 1, 1)), exit(0), allocate(on("a", 1, 1), on("b", 2, 1)))
	assert.Equal(t, []string{"a"}, s.Nodes[0].Free())
	assert.True(t, s.Job(1).Attempt.Over())
	assert.True(t, s.Nodes[0].Outdated())
}

func TestStaleEventsLeaveTheNextAttemptAlone(t *testing.T) {
	first := event.AttemptID{Job: 1, Attempt: 1}
	s := fold(
		allocate(on("a", 1, 1)), exit(1), &event.JobRequeued{AttemptID: first}, allocate(on("a", 1, 2)),
		exit(1), &event.AttemptStopping{AttemptID: first}, &event.JobRequeued{AttemptID: first},
	)
	assert.Equal(t, api.Running, s.Job(1).State())
	assert.Equal(t, &Attempt{Members: []Member{{Node: "n0", GPUs: 1, Held: event.Whole}}}, s.Job(1).Attempt)
	assert.Equal(t, []string{"b"}, s.Nodes[0].Free())
	assert.False(t, s.Nodes[0].Outdated())
}

func TestFirstCauseInTheLogCounts(t *testing.T) {
	stopping := &event.AttemptStopping{AttemptID: event.AttemptID{Job: 1, Attempt: 1}, Cause: event.TimeLimit}
	assert.Equal(t, event.TimeLimit, fold(allocate(on("a", 1, 1)), stopping, exit(1)).Job(1).Attempt.Cause)
	assert.Equal(t, event.Failure, fold(allocate(on("a", 1, 1)), exit(1), stopping).Job(1).Attempt.Cause)
}
