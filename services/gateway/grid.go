package gateway

import (
	"context"
	"sync"
	"time"

	"github.com/allotproject/allot/internal/occupancy"
	"github.com/allotproject/allot/internal/policy"
	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

func (g *gateway) grid(_ context.Context, _ string, request api.GridRequest) (api.Grid, error) {
	var draft *occupancy.Draft
	var err error
	g.runner.View(func(s *state.State) { draft, err = g.history.Past.Draft(s, request, time.Now().UTC()) })
	if err != nil {
		return api.Grid{}, &api.Error{Code: api.CodeInvalid, Message: err.Error()}
	}
	return draft.Grid(), nil
}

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
