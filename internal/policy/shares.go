package policy

import (
	"cmp"
	"slices"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/pkg/api"
)

// Teams reports how the cluster is shared.
func (st *Standing) Teams() api.Teams {
	s := st.state
	report := api.Teams{GPUs: float64(s.GPUs), Pause: s.Pause, Teams: st.teamRows(), Grants: []api.Granted{}}
	for _, t := range st.teams.roots {
		report.Promised += report.Teams[t.index].Promised
	}
	for _, grant := range s.Grants {
		if grant.Until.After(st.now) {
			report.Grants = append(report.Grants, grant)
		}
	}
	return report
}

func (st *Standing) teamRows() []api.Team {
	rows, waiting, borrowed := make([]api.Team, len(st.teams.all)), make([]event.Milli, len(st.teams.all)), st.borrowed()
	allHours := 0.0
	for _, t := range st.teams.roots {
		allHours += t.gpuHours
	}
	for _, t := range slices.Backward(st.teams.all) {
		row := &rows[t.index]
		row.Name, row.Parent, row.Held = t.Name, t.Parent, t.held.GPUs()
		row.Guaranteed, row.Promised = float64(t.guaranteed.total()), float64(t.promised.total())
		if len(st.state.Config.Teams) == 0 {
			row.Promised = row.Guaranteed // the default team is promised whatever there is
		}
		row.Share, row.GPUHours, row.Usage = t.share, t.gpuHours, t.gpuHours/cmp.Or(allHours, 1)
		row.Assurance = t.account.Assurance(st.now)
		for _, child := range t.children {
			waiting[t.index] += waiting[child.index]
			row.Assurance = min(row.Assurance, rows[child.index].Assurance)
		}
		if t.account != nil {
			waiting[t.index] += t.account.Waiting
		}
		row.Borrowed, row.Waiting = borrowed[t.index].GPUs(), waiting[t.index].GPUs()
		if t.Limit != nil {
			row.Limit = new(float64(*t.Limit))
		}
	}
	return rows
}

// borrowed is what each team and its children hold beyond its guarantee.
func (st *Standing) borrowed() []event.Milli {
	borrowed := make([]event.Milli, len(st.teams.all))
	for _, h := range st.holders[:len(st.state.Running)] {
		for t := h.team; h.gpus > 0 && t != nil && t != h.guarantor; t = t.parent {
			borrowed[t.index] += h.held
		}
	}
	return borrowed
}
