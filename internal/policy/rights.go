package policy

import (
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

var (
	// A job is short beside another that has this many times as long to run.
	shorterBy = tuneF("SHORTER", 4)
	// restartCost is the running time that any displacement is taken to waste.
	restartCost = 2 * time.Minute
	wear        = tuneF("WEAR", 1)
	gpuExp      = tuneF("GPUEXP", 1)
	longPref    = tuneF("LONGPREF", 0.5)
)

// claim is all that decides whom a job may displace. Jobs with equal claims share one list of victims.
type claim struct {
	team        *team
	tier        api.Tier
	interactive bool
	// guarantor is the team whose guarantee has room for the job, and models the set of teams.models in which.
	guarantor *team
	models    uint64
	// outlasts is the least size of a job that is long beside this one.
	outlasts float64
	// reserved is the job itself, if its reservation is due.
	reserved *state.Job
}

// size is what makes a job short or long.
func size(gpus int, remaining time.Duration) float64 {
	return math.Pow(float64(gpus), gpuExp) * remaining.Seconds()
}

func (c *candidate) claim() claim {
	rounded := float64(uint64(1) << bits.Len64(uint64(shorterBy*size(c.GPUs, c.remaining))))
	return claim{team: c.team, tier: c.Tier, interactive: c.Kind == api.Interactive, outlasts: rounded}
}

// right is the rule by which a claim may displace a running job, or empty if there is none.
func (r *Round) right(c claim, v *victim) event.Right {
	own := v.team == c.team
	switch {
	case !v.Preemptible, v.Tier == api.Production && !v.borrowing():
		return ""
	case c.guarantor != nil && r.reclaims(c, v):
		return event.Reclaim
	case v.Attempt.Reserved:
		return "" // it waited long for these GPUs, and yields only to owners
	case outranks(c, v):
		return event.Outrank
	case c.reserved != nil && r.yieldsTo(c.reserved, own, v):
		return event.HasReserved
	case (own || v.guarantor == nil) && v.Tier >= c.tier && v.movable && v.size >= c.outlasts:
		return event.Shorter
	}
	return ""
}

// reclaims spares the team's own borrowers of the same standing: trading one for another would gain it nothing.
func (r *Round) reclaims(c claim, v *victim) bool {
	borrowed := v.guarantor == nil || c.guarantor.below(v.guarantor)
	entitled := c.models&(1<<anyModel|1<<r.teams.modelIndex(v.model)) != 0
	return borrowed && entitled && (v.team != c.team || v.Tier > c.tier)
}

func outranks(c claim, v *victim) bool {
	own := v.team == c.team
	switch {
	case c.interactive && v.Kind != api.Interactive && v.Tier >= c.tier:
		return v.guarantor == nil || own && v.Checkpoint
	case v.Tier <= c.tier:
		return false
	case c.tier == api.Production:
		return v.guarantor == nil || own
	case c.tier == api.Critical:
		return v.Tier == api.Opportunistic || own && v.Checkpoint
	}
	return false
}

// yieldsTo reports whether a job must make way for a reservation. One that took the GPUs after they were promised
// always must, unless that would break its guarantee for the sake of a borrower.
func (r *Round) yieldsTo(job *state.Job, own bool, v *victim) bool {
	reservation := job.Reservation
	squatter := !v.since.Before(reservation.Since) && slices.ContainsFunc(v.Attempt.Members, func(m state.Member) bool {
		return slices.ContainsFunc(reservation.Parts, func(p event.Part) bool { return p.Node == m.Node })
	})
	if squatter && (reservation.Purpose == event.Timed || own || v.guarantor == nil) {
		return true
	}
	return givesWay(v.holder, own, job.Tier) && v.movable
}

// givesWay reports whether a running job could be displaced for a reservation without harm, in due course.
func givesWay(h *holder, own bool, tier api.Tier) bool {
	return (own || h.guarantor == nil) && h.Tier >= tier && restartable(h.Job) && !h.Attempt.Reserved
}

// restartable jobs lose little by a displacement.
func restartable(job *state.Job) bool {
	return job.Preemptible && job.Checkpoint && job.Kind != api.Interactive && job.Tier != api.Production
}

// victim is a running job as those that wait see it.
type victim struct {
	*holder
	hold int
	size float64
	// movable is a restartable job that has had its minimum runtime.
	movable bool
}

// minRuntime grows with each displacement, so that a job cannot be pushed around for ever.
func (st *Standing) minRuntime(job *state.Job) time.Duration {
	return time.Duration(float64(st.state.Config.Settings().MinRuntime) * math.Pow(float64(1+job.Displacements), tuneMinExp))
}

var tuneMinExp = tuneF("MINEXP", 1)

// weighVictims sets the cost of displacing each running job, the first time that one is needed.
func (r *Round) weighVictims() []victim {
	if r.victims != nil {
		return r.victims
	}
	r.victims = make([]victim, 0, len(r.state.Running))
	for i := range r.state.Running {
		h := &r.holders[i]
		if h.gpus == 0 || !h.Preemptible {
			continue
		}
		remaining := length(h.Job, r.now)
		movable := restartable(h.Job) && h.Attempt.Ran(r.now) >= r.minRuntime(h.Job)
		r.victims = append(r.victims, victim{holder: h, hold: i, size: size(h.gpus, remaining), movable: movable})
		r.problem.Holds[i].Cost = r.harm(h, remaining)
	}
	return r.victims
}

// harm is the GPU time that a displacement wastes, weighed so as to spare jobs that were displaced before,
// are about to finish, or are of a higher tier or a team that is short of its guarantee.
func (r *Round) harm(h *holder, remaining time.Duration) float64 {
	wasted := restartCost
	if !h.Checkpoint {
		wasted += time.Duration(tuneLoss * float64(h.Attempt.Unsaved(r.now)))
	}
	harm := (float64(h.gpus) + tunePer) * wasted.Hours()
	harm *= 1 + wear*float64(h.Displacements)
	harm *= 1 + math.Pow(float64(24*time.Hour)/float64(remaining+restartCost), longPref)
	harm *= 2 - h.team.account.Assurance(r.now)
	if h.guarantor != nil || h.Attempt.Reserved || h.Kind == api.Interactive {
		harm *= tuneProt
	}
	return harm * tierWeight[h.Tier]
}

var tunePer, tuneProt, tuneLoss = tuneF("PER", 4), tuneF("PROT", 4), tuneF("LOSS", 1)

var tierWeight = [...]float64{api.Production: 1e6, api.Critical: 100, api.Standard: 1, api.Opportunistic: 1e-6}

// victimsOf lists the holds that a claim may displace. GPUs that are coming free anyway are among them at no cost,
// so that nobody is displaced needlessly.
func (r *Round) victimsOf(c claim) []int {
	victims, known := r.victimLists[c]
	if known {
		return victims
	}
	candidates := r.weighVictims()
	for i := range candidates {
		if r.right(c, &candidates[i]) != "" {
			victims = append(victims, candidates[i].hold)
		}
	}
	if len(victims) > 0 || c.guarantor != nil || c.reserved != nil {
		victims = append(victims, r.leaving...)
	}
	r.victimLists[c] = victims
	return victims
}

// DisplacedGrace is a job's own grace, except that opportunistic work gets little.
func DisplacedGrace(job *state.Job) api.Duration {
	if job.Tier == api.Opportunistic {
		return min(job.Grace, api.Duration(15*time.Second))
	}
	return job.Grace
}
