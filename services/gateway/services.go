package gateway

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/rules"
	"github.com/allotproject/allot/pkg/model/spec"
	"github.com/allotproject/allot/pkg/model/state"
)

func (g *gateway) services(_ context.Context, user string, _ struct{}) (api.Services, error) {
	list := api.Services{Services: []api.Service{}}
	g.runner.View(func(s *state.State) {
		for _, v := range s.Services {
			list.Services = append(list.Services, showService(s, user, v, time.Now()))
		}
	})
	return list, nil
}

func (g *gateway) service(_ context.Context, user string, request api.ServiceName) (view api.Service, err error) {
	g.runner.View(func(s *state.State) {
		var v *state.Service
		if v, err = spec.FindService(s, request.Name); err != nil {
			return
		}
		now, jobs := time.Now().UTC(), newViewer(s)
		view = showService(s, user, v, now)
		view.Past, view.Curve = slices.Clone(g.history.Served[v.Name]), rules.Curve(v, now)
		if spec.MayServe(&s.Config, user, v.Team) {
			view.Spec = new(v.ServiceSpec)
			view.Spec.Basis = api.Basis{Version: v.Edits.Version()}
		}
		for _, job := range s.Replicas(v.Name) {
			view.Replicas = append(view.Replicas, jobs.showReplica(job))
		}
	})
	return view, err
}

func showService(s *state.State, user string, v *state.Service, now time.Time) api.Service {
	view := api.Service{
		Name: v.Name, Team: v.Team, Revision: v.Latest.Number, Deleting: v.Deleting, Capacity: cmp.Or(v.Capacity, 1),
		Demand: v.LastDemand, Wanted: rules.Wanted(v, now), WarmUp: api.Duration(v.Warming().Round(time.Millisecond)),
	}
	old := 0
	for _, job := range s.Replicas(v.Name) {
		if s.Serving(job) {
			view.Ready++
		}
		if job.Attempt != nil {
			view.GPUs += float64(job.GPUs)
		}
		if job.Replica.Revision != v.Latest.Number {
			old++
		}
	}
	failure := v.LastFailure
	if !inside(&s.Config, user, v.User, v.Team) {
		failure = withheld
	}
	switch {
	case v.Halted():
		view.Rollout = fmt.Sprintf("stopped: revision %d failed, and revision %d serves", v.Latest.Number, v.Proven.Number)
		view.Alerts = append(view.Alerts, "the rollout has stopped: "+failure)
	case old > 0:
		view.Rollout = fmt.Sprintf("%d replica(s) still to replace", old)
	}
	if v.Failures > 0 && view.Ready < view.Wanted {
		view.Alerts = append(view.Alerts, fmt.Sprintf("%d replica(s) failed in a row; the last: %s", v.Failures, failure))
	}
	if alert := v.Alert; alert != "" {
		if v.Demand.Source != api.FromNATS && !spec.MayServe(&s.Config, user, v.Team) { // its cause may quote the spec
			alert, _, _ = strings.Cut(alert, ": ")
		}
		view.Alerts = append(view.Alerts, alert)
	}
	return view
}

func (v viewer) showReplica(job *state.Job) api.ReplicaState {
	r := job.Replica
	view := api.ReplicaState{ID: job.ID, Revision: r.Revision, Address: r.Address}
	switch {
	case job.Attempt == nil:
		view.State, view.Reason = "pending", v.summaries()[job.ID]
		return view
	case job.Attempt.Notice != nil:
		view.State = "stopping"
	case !r.Withdrawn.IsZero():
		view.State = "draining"
	case r.Ready:
		view.State = "ready"
	default:
		view.State = "warming"
	}
	view.Node, view.Reason = job.Attempt.Members[0].Node, string(r.Retired)
	return view
}

// keptSteps of each service's demand make a day, at the default step.
const keptSteps = 288

func (h *history) observeDemand(s *state.State, e *event.DemandObserved) {
	if h.Served == nil {
		h.Served = map[string][]api.Served{}
	}
	past := h.Served[e.Service]
	step := api.Served{From: e.From, Until: e.Until, Demand: e.Value, Ready: len(s.Endpoints(e.Service).Endpoints)}
	h.Served[e.Service] = append(past[max(0, len(past)+1-keptSteps):], step)
}
