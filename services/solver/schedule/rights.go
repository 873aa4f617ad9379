package schedule

import (
	"math/bits"
	"slices"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/quota"
	"github.com/allotproject/allot/pkg/model/rules"
	"github.com/allotproject/allot/pkg/model/state"
)

// A job is short beside another that has this many times as long to run.
const shorterBy = 4

// A job that is owed nothing waits a quarter of its own length, within these bounds, before it disturbs others.
// GPUs often come free in that time anyway.
const (
	leastForbearance = time.Minute
	mostForbearance  = 2 * time.Hour
)

// claim is all that decides whom a job may displace. Jobs with equal claims share one list of victims.
type claim struct {
	team        *quota.Team
	tier        api.Tier
	interactive bool
	// guarantor is the team whose guarantee has room for the job, and models the set of teams.models in which.
	guarantor *quota.Team
	models    uint64
	// outlasts is the least remaining time of a job that is long beside this one.
	outlasts time.Duration
	// reserved is the job itself, if its reservation is due.
	reserved *state.Job
	// gentle displaces nobody, though it may wait for GPUs that are coming free.
	gentle bool
}

func forbearance(job *state.Job, remaining time.Duration) time.Duration {
	if job.Tier == api.Production {
		return 0
	}
	return min(max(remaining/4, leastForbearance), mostForbearance)
}

func (c *candidate) insists() bool { return c.forbears <= 0 }

// outlasts is rounded up to a power of two, so that more claims are equal.
func (c *candidate) outlasts() time.Duration {
	if !c.insists() {
		return rules.Forever
	}
	return time.Second << bits.Len64(uint64(shorterBy*c.remaining.Seconds()))
}

func (r *Round) claimOf(c *candidate) claim {
	claim := claim{team: c.team, tier: c.Tier, interactive: c.Kind == api.Interactive, outlasts: c.outlasts()}
	claim.guarantor, claim.models = r.guarantorOf(c)
	return claim
}

// right is the rule by which a claim may displace a running job, or empty if there is none.
func (r *Round) right(c *claim, v *victim) event.Right {
	own := v.Owner == c.team
	switch {
	case !v.preemptible, c.gentle:
		return ""
	case v.tier == api.Production && !v.Borrows() && (c.guarantor == nil || !c.guarantor.Below(v.Owner)):
		return "" // only what a parent's job holds of a child's guarantee is open to it
	case c.guarantor != nil && r.reclaims(c, v):
		return event.Reclaim
	case v.reserved && c.tier != api.Production:
		return "" // it waited for these GPUs, and yields only to owners and production
	case outranks(c, v):
		return event.Outrank
	case c.reserved != nil && yieldsTo(c, v):
		return event.HasReserved
	case (own || v.Guarantor == nil) && v.tier >= c.tier && v.movable && v.remaining >= c.outlasts:
		return event.Shorter
	}
	return ""
}

// reclaims spares the team's own borrowers of the same standing: trading one for another would gain it nothing.
func (r *Round) reclaims(c *claim, v *victim) bool {
	borrowed := v.Guarantor == nil || c.guarantor.Below(v.Guarantor)
	entitled := c.models&(1<<quota.AnyModel|1<<r.Tree.ModelIndex(v.Model)) != 0
	return borrowed && entitled && (v.Owner != c.team || v.tier > c.tier)
}

func outranks(c *claim, v *victim) bool {
	own := v.Owner == c.team
	switch {
	case c.interactive && v.Kind != api.Interactive && v.tier >= c.tier:
		return v.Guarantor == nil || own && v.Checkpoint
	case v.tier <= c.tier:
		return false
	case c.tier == api.Production:
		return v.Guarantor == nil || own
	case c.tier == api.Critical:
		return v.tier == api.Opportunistic || own && v.Checkpoint
	}
	return false
}

// yieldsTo reports whether a job must make way for a reservation. One that took the GPUs after they were promised always
// must, unless that would break its guarantee for the sake of a borrower.
func yieldsTo(c *claim, v *victim) bool {
	reservation, own := c.reserved.Reservation, v.Owner == c.team
	later := !v.Since.Before(reservation.Since)
	squatter := later && slices.ContainsFunc(v.Attempt.Members, func(m state.Member) bool {
		return slices.ContainsFunc(reservation.Parts, func(p event.Part) bool { return p.Node == m.Node })
	})
	timed := reservation.Purpose == event.Timed
	switch {
	case squatter && (own || v.Guarantor == nil || timed && c.guarantor != nil):
		return true
	case later && timed && own && c.guarantor == nil:
		return v.tier >= c.tier // it took the part of the guarantee that was promised
	}
	return givesWay(v.Holder, own, c.tier) && v.movable
}

// givesWay reports whether a running job could be displaced for a reservation without harm, in due course.
func givesWay(h *quota.Holder, own bool, tier api.Tier) bool {
	return (own || h.Guarantor == nil) && h.Tier >= tier && rules.Restartable(h.Job) && !h.Attempt.Reserved
}
