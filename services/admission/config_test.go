package admission

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/wire/access"
	"github.com/allotproject/allot/pkg/wire/op"
)

func TestTheImplicitTeamThatAConsoleWroteDownIsMendedOnce(t *testing.T) {
	for _, c := range []struct {
		format, guaranteed int
		mended             bool
	}{{1, 8, true}, {1, 4, false}, {event.Version, 8, false}} {
		d := new(desk)
		d.state.Apply(&event.NodeRegistered{OnNode: event.OnNode{Node: "n0"}, Inventory: event.Inventory{Devices: make([]event.Device, 8)}})
		teams := []cluster.Team{cluster.Implicit(c.guaranteed), {Name: "nlp"}, {Name: "vision"}}
		for i := range teams {
			d.state.Apply(&event.Configured{Header: event.Header{Version: c.format}, Config: cluster.Config{Teams: teams[:i+1]}})
		}
		events := d.core.Decide(&d.state, d.now).Events
		require.Equal(t, c.mended, len(events) == 1, "%+v", c)
		if c.mended {
			d.state.Apply(events[0])
			assert.Equal(t, []cluster.Team{{Name: "default"}, {Name: "nlp"}, {Name: "vision"}}, d.state.Config.Teams)
			assert.Empty(t, d.core.Decide(&d.state, d.now).Events)
		}
	}
}

func TestSessionsEndWithTheirCredentialAndLockNobodyOut(t *testing.T) {
	d, ada := configured(t, "{}"), api.Holder{User: "ada"}
	password, ends := access.Hash(fmt.Sprint(d.state.LastRequest)), d.now.Add(time.Hour)
	require.Empty(t, refusal(d.issue("admin", fmt.Sprintf(`"for": {"user": "ada"}, "expires": %q,`, ends.Format(time.RFC3339)))))
	assert.Contains(t, refusal(d.issue("ada", `"session_of": "another",`)), "forbidden")
	assert.Contains(t, refusal(d.issue("admin", fmt.Sprintf(`"for": {"user": "ada"}, "session_of": %q,`, password))), "your own")
	for range maxCredentialsEach + 5 {
		require.Equal(t, ends, d.issue("ada", fmt.Sprintf(`"session_of": %q,`, password)).(*event.CredentialIssued).Expires)
	}
	assert.Len(t, d.state.Access.Of(ada, d.now), 1+maxCredentialsEach)
	require.Empty(t, refusal(d.issue("ada", "")))
	require.Empty(t, refusal(d.ask("ada", op.RevokeCredential, `{"credential": 1}`)))
	assert.Len(t, d.state.Access.Of(ada, d.now), 1)
}
