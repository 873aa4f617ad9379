package solver

import (
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/runner"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/pkg/model/waits"
)

// live is the core with what the simulator does without: metrics, spans, the outlook and HiGHS.
type live struct {
	*core
	metrics
	waits waits.Tracker
	gap   *api.Gap // of the timed jobs' plan, for the outlook
}

func (c *live) Fold(s *state.State, e event.Event) { c.waits.Fold(s, e) }
func (c *live) Memory() any                        { return &c.waits }

// Decide times only the decisions that needed a round. Most find that the last still stands.
func (c *live) Decide(s *state.State, now time.Time) runner.Decision {
	began, before := time.Now(), c.rest
	d := c.core.Decide(s, now)
	if before == nil || c.rest != before {
		c.solved("round", began)
	}
	return d
}
