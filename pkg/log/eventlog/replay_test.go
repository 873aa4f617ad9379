package eventlog

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/allotproject/allot/pkg/model/event"
)

func TestAReplayWaitsOnlyForAFollowerThatIsNearAndMoving(t *testing.T) {
	const first = 10 * replayEvents
	f := &feed{start: first - 1}
	for seq := range uint64(4) {
		f.add([]event.Event{&event.Header{Seq: first + seq}}, feedBytes/4)
	}
	moving := time.Now().Add(time.Hour)
	for name, c := range map[string]struct {
		at    place
		size  int
		waits bool
	}{
		"it needs what would be dropped": {place{first - 1, moving}, feedBytes / 2, true},
		"it is a little behind the feed": {place{first - 100, moving}, feedBytes / 2, true},
		"nothing would be dropped":       {place{first - 1, moving}, 1, false},
		"it has had what would be":       {place{first, moving}, feedBytes / 2, false},
		"it rebuilds from far back":      {place{0, moving}, feedBytes / 2, false},
		"it is stuck":                    {place{first - 1, time.Now().Add(-replayPatience)}, feedBytes / 2, false},
	} {
		fs := feeds{places: []*place{&c.at}}
		assert.Equal(t, c.waits, fs.wouldLeaveBehind(f, c.size), name)
	}
}
