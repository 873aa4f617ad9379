package policy

import (
	"slices"
	"time"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/state"
)

// firmModels lists the models on which an unpreemptible job would stay inside its team's guarantee to its end.
func (r *Round) firmModels(c *candidate) (models []string) {
	t := c.team
	if spare, _ := r.firmRoom(t, r.now.Add(promised(c.Job, r.now))); spare < c.Amount() {
		return nil
	}
	anywhere := event.Wholes(t.guaranteed[anyModel]) - r.firmAt(t, r.now)
	for _, model := range r.models {
		room := anywhere
		if m := r.teams.modelIndex(model); m != anyModel {
			room += event.Wholes(t.guaranteed[m])
		}
		if suits(c.Job, model) && c.Amount() <= room {
			models = append(models, model)
		}
	}
	return models
}

// firmRoom is the least of a team's guarantee, from now until a time, that is not its children's and that neither its
// unpreemptible jobs nor its services will need, and when that is.
func (st *Standing) firmRoom(t *team, until time.Time) (least event.Milli, when time.Time) {
	times := []time.Time{st.now}
	for _, grant := range st.state.Grants {
		times = append(times, grant.From, grant.Until)
	}
	services := slices.DeleteFunc(slices.Clone(st.state.Services), func(v *state.Service) bool { return v.Team != t.Name })
	for _, v := range services {
		times = slices.AppendSeq(times, turns(v))
	}
	for i, at := range times {
		if i > 0 && (!at.After(st.now) || !at.Before(until)) {
			continue
		}
		room := event.Wholes(st.ownGuaranteeAt(t, at)) - st.firmAt(t, at)
		for _, v := range services {
			room -= event.Wholes(Wanted(v, at) * v.Latest.Terms.GPUs)
		}
		if i == 0 || room < least {
			least, when = room, at
		}
	}
	return least, when
}

func (st *Standing) ownGuaranteeAt(t *team, at time.Time) int {
	guaranteed := func(t *team) int { return t.guaranteed.total() }
	if len(st.state.Grants) > 0 {
		then := st.teams.guaranteesAt(st.state, at)
		guaranteed = func(t *team) int { return then[t.index].effective.total() }
	}
	own := guaranteed(t)
	for _, child := range t.children {
		own -= guaranteed(child)
	}
	return own
}

// firmHold is the GPUs of an unpreemptible job, and for how long it may keep them.
type firmHold struct {
	gpus  event.Milli
	lasts time.Duration
}

func (t *team) addFirm(job *state.Job, now time.Time) {
	t.firm = append(t.firm, firmHold{job.Amount(), promised(job, now)})
}

// firmAt is the GPUs that a team's unpreemptible jobs may still hold at a time.
func (st *Standing) firmAt(t *team, at time.Time) (gpus event.Milli) {
	ahead := at.Sub(st.now)
	for _, hold := range t.firm {
		if hold.lasts > ahead {
			gpus += hold.gpus
		}
	}
	return gpus
}
