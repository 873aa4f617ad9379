package admission

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/wire/op"
)

const largestArray = `{"command": ["true"], "array": {"count": 100000}}`

// fill sends a job until it is refused, and says how many were admitted, and why no more.
func (d *desk) fill(user, job string, most int) (admitted int, why string) {
	for ; admitted < most; admitted++ {
		if why = refusal(d.ask(user, op.Submit, job)); why != "" {
			break
		}
	}
	return admitted, why
}

func TestDefaultLimitsStopOneUserAndNoOther(t *testing.T) {
	for _, c := range []struct {
		setting, job string
		admitted     int
	}{
		{"queued_jobs", largestArray, 10},
		{"queued_records", `{"command": ["true"], "array": {"count": 1000}, "earliest_start": "2026-01-06T00:00:00Z"}`, 39},
	} {
		d := configured(t, `{}`)
		admitted, why := d.fill("ada", c.job, 100)
		assert.Equal(t, c.admitted, admitted)
		assert.Contains(t, why, "limited: ")
		assert.Contains(t, why, "limits."+c.setting)
		assert.Empty(t, refusal(d.ask("bob", op.Submit, c.job)))
		admitted, _ = d.fill("admin", c.job, c.admitted+1)
		assert.Equal(t, c.admitted+1, admitted)
	}
}

func TestALimitIsInheritedOverriddenAndLifted(t *testing.T) {
	d := configured(t, `{"limits": {"queued_jobs": 100000}, "teams": [{"name": "a", "members": ["ada"]},
		{"name": "free", "limits": {"queued_jobs": -1}}, {"name": "b", "parent": "free", "members": ["bob"]}]}`)
	admitted, _ := d.fill("ada", largestArray, 12)
	assert.Equal(t, 1, admitted)
	admitted, _ = d.fill("bob", largestArray, 12)
	assert.Equal(t, 12, admitted)
	assert.Contains(t, refusal(d.ask("admin", op.Configure, `{"limits": {"queued_records": -2}}`)), "limits.queued_records: got -2")
}

func TestSubmissionsCountByTheirSizeUntilCancelled(t *testing.T) {
	d := configured(t, `{"limits": {"submitted_mib": 1}}`)
	job := fmt.Sprintf(`{"command": ["true"], "array": {"count": 2}, "env": {"A": %q}}`, strings.Repeat("x", 100<<10))
	admitted, why := d.fill("ada", job, 100)
	assert.Equal(t, 10, admitted)
	assert.Contains(t, why, "limits.submitted_mib")
	require.Empty(t, refusal(d.ask("ada", op.Cancel, `{"jobs": [1, 2]}`)))
	assert.Empty(t, refusal(d.ask("ada", op.Submit, job)))
}

func TestChangingTasksOneByOneCountsAsRecords(t *testing.T) {
	d := configured(t, `{"limits": {"queued_records": 10}}`)
	require.Empty(t, refusal(d.ask("ada", op.Submit, largestArray)))
	hold := func(id int) string {
		return refusal(d.ask("ada", op.Change, fmt.Sprintf(`{"jobs": [%d], "hold": true}`, id)))
	}
	assert.Empty(t, hold(1000)+hold(2000))
	assert.Contains(t, hold(3000), "limits.queued_records")
	assert.Empty(t, refusal(d.ask("ada", op.Cancel, `{"job": 3000}`)))
}

func TestAFloodIsRefusedByFewEventsAndHoldsUpNobody(t *testing.T) {
	d := configured(t, `{"limits": {"requests_per_minute": 10}}`)
	seq := d.state.LastRequest
	send := func(user string, verb op.Verb, body string) (answers []event.Event) {
		seq++
		d.core.Receive(eventlog.Request{Seq: seq, User: user, Verb: verb, Body: []byte(body), Stored: d.now})
		for _, e := range d.core.Decide(&d.state, d.now).Events {
			d.state.Apply(e)
			answers = append(answers, e)
		}
		return answers
	}
	for range leastFlood {
		require.Len(t, send("ada", op.Submit, anyJob), 1, "each has its own answer at first")
	}
	events := 0
	for range 2*maxPending + 5 {
		events += len(send("ada", op.Submit, anyJob))
	}
	assert.Equal(t, 2, events)
	assert.Equal(t, d.now.Add(floodPause), d.core.Decide(&d.state, d.now).Wake)

	answers := send("bob", op.Submit, anyJob)
	require.Len(t, answers, 2)
	assert.Equal(t, seq-5, answers[0].(*event.RequestRejected).First)
	assert.Contains(t, refusal(answers[0]), "limits.requests_per_minute")
	assert.IsType(t, &event.JobAdmitted{}, answers[1])
	assert.IsType(t, &event.JobCancelling{}, send("ada", op.Cancel, `{"job": 1}`)[0])
}
