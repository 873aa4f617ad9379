package gateway

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

func (g *gateway) jobs(_ context.Context, user string, request api.JobsRequest) (api.JobsPage, error) {
	page := api.JobsPage{Jobs: []api.Job{}}
	matches, err := matcher(request.JobFilter)
	if err != nil {
		return page, err
	}
	var starts map[api.JobID]time.Time
	if request.Estimates {
		starts = g.estimatedStarts()
	}
	g.runner.View(func(s *state.State) {
		v, size := g.listViewer(s), 0
		err = g.each(request, func(past *record) bool {
			if job := s.Job(past.ID); job != nil && !is(request.State, job.State()) { // which may spare the planning
				return true
			}
			view := v.showTo(user, past)
			if !matches(&view) {
				return true
			}
			if page.More = size > pageBytes || request.Limit > 0 && len(page.Jobs) == request.Limit; page.More {
				return false
			}
			if view.State == api.Pending {
				view.EstimatedStart = starts[view.ID]
			}
			encoded, _ := json.Marshal(view)
			page.Jobs, size = append(page.Jobs, view), size+len(encoded)
			return true
		})
	})
	return page, err
}

// listViewer lets the pages of a long list share the reasons of one round, while nothing changes.
func (g *gateway) listViewer(s *state.State) viewer {
	if g.reasons.revision != s.Revision {
		g.reasons = reasons{revision: s.Revision}
	}
	v := newViewer(s)
	plan := v.summaries
	v.summaries = sync.OnceValue(func() map[api.JobID]string { return g.reasons.get(plan) })
	return v
}

type reasons struct {
	revision uint64
	costly[map[api.JobID]string]
}

// each merges the jobs in memory with those in the archive, in a request's order, until yield has had enough.
func (g *gateway) each(request api.JobsRequest, yield func(*record) bool) (err error) {
	held := g.history.Jobs
	if request.All {
		held = maps.Clone(g.finished)
		maps.Copy(held, g.history.Jobs)
	}
	before := func(a, b api.JobID) bool { return a != b && a < b != request.Newest }
	ids := slices.DeleteFunc(sortedIDs(held), func(id api.JobID) bool {
		return id >= api.FirstReplica || request.After > 0 && !before(request.After, id)
	})
	if request.Newest {
		slices.Reverse(ids)
	}
	more := true
	if request.All {
		err = g.list(request, func(stored *record) bool {
			for ; more && len(ids) > 0 && before(ids[0], stored.ID); ids = ids[1:] {
				more = yield(held[ids[0]])
			}
			more = more && yield(stored)
			return more
		})
	}
	for ; more && len(ids) > 0; ids = ids[1:] {
		more = yield(held[ids[0]])
	}
	return err
}

func sortedIDs(records map[api.JobID]*record) []api.JobID { return slices.Sorted(maps.Keys(records)) }
