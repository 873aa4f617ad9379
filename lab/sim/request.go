package sim

import (
	"encoding/json"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/log/runner"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/wire/op"
)

// Submit admits a job that behaves as the program says. The other services see it at the next [Cluster.RunUntil],
// so jobs submitted at one instant are scheduled together.
func (c *Cluster) Submit(user string, spec api.JobSpec, program Program) (api.JobID, error) {
	if spec.Command == nil {
		spec.Command = []string{"job"}
	}
	answer, err := Request(c, user, op.Submit, spec)
	admitted, ok := answer.(*event.JobAdmitted)
	if !ok {
		return 0, err
	}
	for id := admitted.Job; id <= admitted.Last(); id++ {
		c.programs[id] = &execution{Program: program}
	}
	return admitted.Job, nil
}

// Request passes a message through admission and returns the answer, with an error if it is a refusal.
func Request[T any](c *Cluster, user string, verb op.Verb, message T) (event.Event, error) {
	body, err := json.Marshal(message)
	if err != nil {
		return nil, err
	}
	c.requests++
	admission := c.service(event.Admission)
	admission.core.(runner.Receiver).Receive(eventlog.Request{Seq: c.requests, User: user, Verb: verb, Body: body})
	c.decide(admission)
	switch answer := c.answers[0].(type) {
	case *event.JobRejected:
		return answer, &api.Error{Code: api.CodeInvalid, Message: answer.Reason}
	case *event.RequestRejected:
		return answer, &api.Error{Code: answer.Code, Message: answer.Reason}
	default:
		return answer, nil
	}
}
