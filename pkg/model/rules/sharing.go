package rules

import (
	"math"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/interference"
	"github.com/allotproject/allot/pkg/model/state"
)

// Sharer reports whether a job is of the kind that may share a GPU. Work that somebody waits on, or that has a deadline, may not.
func Sharer(t *event.Terms) bool {
	return t.GPUs == 1 && !t.Sliced() && !t.Alone && !t.Exclusive && t.Tier != api.Production && t.Kind != api.Interactive && t.Deadline.IsZero()
}

// Floor is the least speed that each of a pair must keep. It rises toward full speed as either team's assurance falls.
func Floor(s *state.State, a, b *state.Job, now time.Time) int {
	floor := s.Config.Sharing.OrDefaults().Floor
	assurance := min(s.Teams[a.Team].Assurance(now), s.Teams[b.Team].Assurance(now))
	return int(math.Round(interference.Full * (floor + (1-floor)*(1-assurance))))
}

// BadWindows in a row part a pair.
const BadWindows = 3
