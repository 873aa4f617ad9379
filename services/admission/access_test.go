package admission

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/wire/access"
	"github.com/allotproject/allot/pkg/wire/op"
)

const anyJob = `{"command": ["true"]}`

func configured(t *testing.T, config string) *desk {
	d := &desk{now: time.Date(2026, 1, 5, 10, 0, 0, 0, time.UTC)}
	require.IsType(t, &event.Configured{}, d.ask("admin", op.Configure, config))
	return d
}

// refusal is empty if the request was accepted.
func refusal(e event.Event) string {
	switch e := e.(type) {
	case *event.JobRejected:
		return fmt.Sprint(e.Code, ": ", e.Reason)
	case *event.RequestRejected:
		return fmt.Sprint(e.Code, ": ", e.Reason)
	}
	return ""
}

func (d *desk) issue(user, fields string) event.Event {
	return d.ask(user, op.IssueCredential, fmt.Sprintf(`{%s "sha256": %q}`, fields, access.Hash(fmt.Sprint(d.state.LastRequest))))
}

func TestEveryAnswerNamesWhoAsked(t *testing.T) {
	for _, kind := range event.Kinds {
		if kind.Writer != event.Admission || kind.Name == "cluster.mended" { // which nobody asks for
			continue
		}
		e := reflect.New(kind.Type)
		require.Implements(t, (*event.Answerer)(nil), e.Interface(), kind.Name)
		e.Elem().FieldByName("Answer").Set(reflect.ValueOf(event.Answer{User: "ada"}))
		data, err := event.Encode(e.Interface().(event.Event))
		require.NoError(t, err)
		var stored event.Answer
		require.NoError(t, json.Unmarshal(data, &stored))
		assert.Equal(t, "ada", stored.User, "in %s, no other field may hide it", kind.Name)
	}
	for _, verb := range append(slices.Collect(maps.Keys(deciders)), op.Submit) {
		assert.Equal(t, "ada", new(desk).ask("ada", verb, "{}").(event.Answerer).Answered().User, verb)
	}
}

func TestUsersCannotProlongOrRegainTheirAccess(t *testing.T) {
	d := configured(t, "{}")
	assert.Contains(t, refusal(d.issue("ada", "")), "first credential")
	first := d.issue("admin", `"for": {"user": "ada"}, "expires": "2026-02-01T00:00:00Z",`).(*event.CredentialIssued)
	for _, asked := range []string{"", `"expires": "2027-01-01T00:00:00Z",`} {
		assert.Equal(t, first.Expires, d.issue("ada", asked).(*event.CredentialIssued).Expires)
	}
	assert.True(t, d.issue("ada", `"expires": "2026-01-06T00:00:00Z",`).(*event.CredentialIssued).Expires.Before(first.Expires))

	revoked := d.ask("admin", op.RevokeCredential, `{"for": {"user": "ada"}}`)
	assert.Equal(t, []api.CredentialID{1, 2, 3, 4}, revoked.(*event.CredentialRevoked).Credentials)
	assert.Contains(t, refusal(d.issue("ada", "")), "first credential", "a request that was already in the inbox")
}

func TestBadCredentialsAreRefused(t *testing.T) {
	d := configured(t, "{}")
	for fields, want := range map[string]string{
		`"for": {"user": "a.>"},`:                                  "not a valid name",
		`"for": {"user": "_solver"},`:                              "not a valid name",
		`"for": {"node": "*"},`:                                    "not a valid name",
		`"for": {"service": "solvr"},`:                             `"solver"`,
		`"for": {"user": "a", "node": "b"},`:                       "just one",
		`"for": {"user": "a"}, "expires": "2020-01-01T00:00:00Z",`: "has passed",
		``: "admin's password is fixed",
	} {
		assert.Contains(t, refusal(d.issue("admin", fields)), want)
	}
	assert.Contains(t, refusal(d.ask("admin", op.IssueCredential, `{"for": {"user": "a"}, "sha256": "hunter2"}`)), "sha256")
	assert.Contains(t, refusal(d.ask("admin", op.RevokeCredential, `{}`)), "want either")
	assert.Contains(t, refusal(d.ask("admin", op.RevokeCredential, `{"credential": 9}`)), "not_found")
	assert.Contains(t, refusal(d.ask("admin", op.Configure, `{"finance": ["a"], "admins": ["a"]}`)), "finance[0]")
}

func TestFinanceWithAFixedPasswordChangesNothing(t *testing.T) {
	d := configured(t, `{"finance": ["books"]}`)
	for _, verb := range []op.Verb{op.Submit, op.Cancel, op.ApplyService, op.Adjust} {
		assert.Contains(t, refusal(d.ask("books", verb, anyJob)), "may only read", verb)
	}
}

func TestRateIsByUserAndTeamAndRecovers(t *testing.T) {
	d := configured(t, `{"limits": {"requests_per_minute": 2}, "teams": [
		{"name": "a", "members": ["ada"]}, {"name": "b", "members": ["bob"], "limits": {"requests_per_minute": 5}}]}`)
	const keyed = `{"key": "k", "team": "a", "command": ["true"]}`
	assert.Empty(t, refusal(d.ask("ada", op.Submit, keyed)))
	assert.Empty(t, refusal(d.ask("ada", op.Submit, anyJob)))
	assert.Contains(t, refusal(d.ask("ada", op.Submit, anyJob)), "limited: ada is over the limit of 2 requests a minute")
	assert.IsType(t, &event.JobDuplicate{}, d.ask("ada", op.Submit, keyed))
	assert.Empty(t, refusal(d.ask("ada", op.Cancel, `{"job": 1}`)))
	for range 5 {
		assert.Empty(t, refusal(d.ask("bob", op.Submit, anyJob)))
		assert.Empty(t, refusal(d.ask("admin", op.Submit, `{"team": "a", "command": ["true"]}`)))
	}
	d.now = d.now.Add(31 * time.Second)
	assert.Empty(t, refusal(d.ask("ada", op.Submit, anyJob)))
}

func TestBacklogIsNoBurstAndIsCountedOnce(t *testing.T) {
	d := configured(t, `{"limits": {"requests_per_minute": 1, "queued_jobs": 3}}`)
	for i := range 4 {
		stored := d.now.Add(time.Duration(i-10) * 2 * time.Minute)
		d.core.Receive(eventlog.Request{Seq: uint64(2 + i), User: "ada", Verb: op.Submit, Body: []byte(anyJob), Stored: stored})
	}
	d.core.Decide(&d.state, d.now) // as if its append had failed
	answers := d.core.Decide(&d.state, d.now).Events
	require.Len(t, answers, 4)
	for _, answer := range answers[:3] {
		assert.Empty(t, refusal(answer))
	}
	assert.Contains(t, refusal(answers[3]), "limits.queued_jobs", "those of one decision count too")
}
