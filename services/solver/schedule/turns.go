package schedule

import (
	"math"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/quota"
)

// A job's claim grows by its own weight with each agingPeriod that it waits.
const agingPeriod = 12 * time.Hour

// weight is what a job's turn is made of.
type weight struct {
	candidate                   *candidate
	user                        *userTally
	gpuHours, urgency, priority float64
	class                       uint8
	ready                       bool
}

type userTally struct {
	team         *quota.Team
	served, cost float64
}

type member struct {
	team *quota.Team
	user string
}

type userTallies map[member]*userTally

func (users userTallies) of(t *quota.Team, user string, now time.Time) *userTally {
	key := member{t, user}
	if users[key] == nil {
		users[key] = &userTally{team: t, cost: 1 + t.UserLoad(user, now)}
	}
	return users[key]
}

func (c *candidate) weight() weight {
	w := weight{
		candidate: c, user: c.peers.user, gpuHours: c.gpuHours(), urgency: 1 + float64(c.waited)/float64(agingPeriod),
		priority: math.Ldexp(1, c.Priority), class: 2 * uint8(c.Tier), ready: c.reason == "",
	}
	if !c.Deadline.IsZero() {
		w.urgency *= 2
	}
	if c.Kind == api.Interactive { // at the head of its tier
		w.class--
	}
	return w
}

// takeTurns orders jobs in the manner of weighted fair queueing: first each user's, then each team's, then all.
// A job's turn counts all that is ahead of it in its own queue, so cutting work into pieces gains nothing; and priority
// only reorders within a team, so inflating it gains nothing either.
func (order *ranking) takeTurns(weights []weight, teams int) {
	order.ranks = resized(order.ranks, len(weights))
	for i, w := range weights {
		order.ranks[i] = rank{w.gpuHours / w.urgency / w.priority, w.class, int32(i)}
	}

	order.sort()
	for i := range order.ranks {
		r := &order.ranks[i]
		w := &weights[r.index]
		served := w.user.served + w.gpuHours
		if r.turn = served * (w.user.cost / w.urgency / w.priority); w.ready { // one that cannot start delays no other
			w.user.served = served
		}
	}

	order.sort()
	served, last := make([]float64, teams), make([]*rank, teams)
	for i := range order.ranks {
		r := &order.ranks[i]
		w := &weights[r.index]
		t := w.user.team
		if r.turn = (served[t.Index] + w.gpuHours) * (1 + t.Load) / w.urgency; !w.ready {
			continue
		}
		if before := last[t.Index]; before != nil && before.class == r.class {
			r.turn = max(r.turn, math.Nextafter(before.turn, math.Inf(1))) // the team's own order stands
		}
		served[t.Index], last[t.Index] = served[t.Index]+w.gpuHours, r
	}

	order.sort()
}
