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
	mu sync.Mutex
	costly[map[api.JobID]time.Time]
}

func (g *gateway) estimatedStarts() map[api.JobID]time.Time {
	g.estimates.mu.Lock()
	defer g.estimates.mu.Unlock()
	return g.estimates.get(func() map[api.JobID]time.Time {
		var scratch *state.State
		g.runner.View(func(s *state.State) { scratch = s.Clone() })
		return policy.EstimateStarts(scratch, time.Now().UTC())
	})
}
