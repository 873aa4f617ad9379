package admission

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/pkg/wire/op"
)

type desk struct {
	core  core
	state state.State
	now   time.Time
}

func (d *desk) ask(user string, verb op.Verb, body string) event.Event {
	d.core.Receive(eventlog.Request{Seq: d.state.LastRequest + 1, User: user, Verb: verb, Body: []byte(body)})
	answer := d.core.Decide(&d.state, d.now).Events[0]
	event.Stamp(answer, event.Admission, d.now)
	d.core.Fold(&d.state, answer)
	d.state.Apply(answer)
	return answer
}

func TestRejectionNamesTheField(t *testing.T) {
	for field, value := range map[string]string{
		"gpus": "1000000", "tier": "0", "priority": "11", "kind": `"tuning"`, "time_limit": `"-1h"`,
		"grace": `"7d"`, "signal": `"SIGWHAT"`, "dir": `"here"`, "checkpoint": `"maybe"`,
		"earliest_start": `"0000-01-01T00:00:00+01:00"`, "memory": "64", "retries": "-1", "image": `"--privileged"`, "link": `"javascript:x"`,
	} {
		answer := new(desk).ask("ada", op.Submit, `{"command": ["true"], "`+field+`": `+value+`}`)
		require.IsType(t, &event.JobRejected{}, answer, field)
		assert.Regexp(t, "^"+field+": ", answer.(*event.JobRejected).Reason)
	}
}

func TestKeyHoldsForOneUserAndSevenDays(t *testing.T) {
	const job = `{"key": "k", "command": ["true"]}`
	d := &desk{}
	assert.IsType(t, &event.JobAdmitted{}, d.ask("ada", op.Submit, job))
	d.now = d.now.Add(keyLifetime - time.Second)
	assert.IsType(t, &event.JobDuplicate{}, d.ask("ada", op.Submit, job))
	assert.IsType(t, &event.JobAdmitted{}, d.ask("bob", op.Submit, job))
	d.now = d.now.Add(time.Second)
	assert.IsType(t, &event.JobAdmitted{}, d.ask("ada", op.Submit, job))
	assert.Equal(t, api.JobID(3), d.ask("ada", op.Submit, job).(*event.JobDuplicate).Job)
}

func TestRedeliveredRequestIsNotAnsweredAgain(t *testing.T) {
	d := &desk{}
	d.ask("ada", op.Submit, `{"command": ["true"]}`)
	d.core.Receive(eventlog.Request{Seq: 1, User: "ada", Verb: op.Submit, Body: []byte(`{"command": ["true"]}`)})
	assert.Empty(t, d.core.Decide(&d.state, d.now).Events)
}

func TestOnlyOwnersCancelAndOnlyAdministratorsConfigure(t *testing.T) {
	d := &desk{}
	d.ask("admin", op.Configure, `{"teams": [{"name": "old"}]}`)
	d.ask("ada", op.Submit, `{"command": ["true"]}`)
	assert.Equal(t, api.CodeForbidden, d.ask("bob", op.Cancel, `{"job": 1}`).(*event.RequestRejected).Code)
	assert.Equal(t, api.CodeForbidden, d.ask("ada", op.Configure, `{}`).(*event.RequestRejected).Code)
	assert.Contains(t, d.ask("admin", op.Configure, `{"teams": [{"name": "new"}]}`).(*event.RequestRejected).Reason, "still has job 1")
	assert.IsType(t, &event.JobCancelling{}, d.ask("ada", op.Cancel, `{"job": 1}`))
}
