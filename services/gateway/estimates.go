package gateway

import (
	"sync"
	"time"

	"github.com/allotproject/allot/internal/policy"
	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

// estimates are shared by all who ask, since working them out can take a second on a large cluster.
type estimates struct {
	mu      sync.Mutex
	starts  map[api.JobID]time.Time
	expires time.Time
}

// estimatedStarts keeps an answer for ten times as long as it took.
func (g *gateway) estimatedStarts() map[api.JobID]time.Time {
	e := &g.estimates
	e.mu.Lock()
	defer e.mu.Unlock()
	if began := time.Now(); began.After(e.expires) {
		var scratch *state.State
		g.runner.View(func(s *state.State) { scratch = s.Clone() })
		e.starts = policy.EstimateStarts(scratch, began.UTC())
		e.expires = time.Now().Add(10 * time.Since(began))
	}
	return e.starts
}
