package reclamation

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
)

func TestALostNodeWasLastAliveWhenItWasHeardOrElseWhenItLoggedSomething(t *testing.T) {
	logged := time.Unix(1e9, 0).UTC()
	began := logged.Add(time.Hour)
	for heard, want := range map[bool]time.Time{true: began, false: logged} {
		c, s, registered := newCore(), &state.State{}, &event.NodeRegistered{OnNode: event.OnNode{Node: "n0"}}
		event.Stamp(registered, event.Agent("n0"), logged)
		c.Fold(s, registered)
		s.Apply(registered)
		now := began
		for ; now.Before(began.Add(6 * time.Minute)); now = now.Add(time.Second) {
			if c.Listen(s, now, true); heard && now.Equal(began) {
				c.Heartbeat("n0", now)
			}
		}
		decided := c.Decide(s, now).Events
		require.Len(t, decided, 1)
		assert.Equal(t, &event.NodeJudged{Node: "n0", State: api.NodeLost, SilentSince: want}, decided[0])
	}
}
