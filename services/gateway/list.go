package gateway

import (
	"context"
	"encoding/json"
	"iter"
	"time"

	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

func (g *gateway) jobs(_ context.Context, _ string, request api.JobsRequest) (api.JobsPage, error) {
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
		v, size := newViewer(s), 0
		for past := range g.history.after(request.After, request.Newest) {
			if past.State.Finished() && !request.All {
				continue
			}
			if job := s.Job(past.ID); job != nil && !is(request.State, job.State()) { // which may spare the planning
				continue
			}
			view := v.show(past)
			if !matches(&view) {
				continue
			}
			if page.More = size > pageBytes || request.Limit > 0 && len(page.Jobs) == request.Limit; page.More {
				return
			}
			if view.State == api.Pending {
				view.EstimatedStart = starts[view.ID]
			}
			encoded, _ := json.Marshal(view)
			page.Jobs, size = append(page.Jobs, view), size+len(encoded)
		}
	})
	return page, nil
}

// after yields the jobs beyond one, upward or downward. With none, it starts from that end.
func (h *history) after(id api.JobID, down bool) iter.Seq[*record] {
	step, last := api.JobID(1), api.JobID(len(h.Jobs))
	if id = min(max(0, id), last+1); down {
		if step = -1; id == 0 {
			id = last + 1
		}
	}
	return func(yield func(*record) bool) {
		for id += step; id >= 1 && id <= last && yield(&h.Jobs[id-1]); id += step {
		}
	}
}
