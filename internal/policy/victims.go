package policy

import (
	"math"
	"time"

	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

const (
	// restartCost is the running time that any displacement is taken to waste.
	restartCost = 2 * time.Minute
	// nuisance is what disturbing a job costs whatever its size, as so many more GPUs.
	nuisance = 4
	// protection multiplies the harm to a job that is not simply borrowing.
	protection = 4
)

var tierWeight = [...]float64{api.Production: 1e6, api.Critical: 100, api.Standard: 1, api.Opportunistic: 1e-6}

// victim is a running job as those that wait see it.
type victim struct {
	*holder
	hold      int
	remaining time.Duration
	// movable is a restartable job that has had its minimum runtime.
	movable bool
}

// minRuntime grows with each displacement, so that a job cannot be pushed around for ever.
func (st *Standing) minRuntime(job *state.Job) time.Duration {
	return st.state.Config.Settings().MinRuntime.Std() * time.Duration(1+job.Displacements)
}

// weighVictims sets the cost of displacing each running job, the first time that one is needed.
func (r *Round) weighVictims() []victim {
	if r.victims != nil {
		return r.victims
	}
	r.victims = make([]victim, 0, len(r.state.Running))
	for i := range r.state.Running {
		if h := &r.holders[i]; h.gpus > 0 && h.Preemptible {
			v := victim{holder: h, hold: i, remaining: length(h.Job, r.now)}
			v.movable = restartable(h.Job) && h.Attempt.Ran(r.now) >= r.minRuntime(h.Job)
			r.victims, r.problem.Holds[i].Cost = append(r.victims, v), r.harm(&v)
		}
	}
	return r.victims
}

// harm is the GPU time that a displacement wastes, weighed so as to spare jobs that were displaced before,
// are about to finish, or are of a higher tier or a team that is short of its guarantee.
func (r *Round) harm(v *victim) float64 {
	wasted := restartCost + DisplacedGrace(v.Job).Std()
	if !v.Checkpoint && v.Replica == nil {
		wasted += v.Attempt.Unsaved(r.now)
	}
	harm := float64(v.gpus+nuisance) * wasted.Hours() * tierWeight[v.Tier]
	harm *= float64(1 + v.Displacements)
	harm *= 1 + math.Sqrt(24/(v.remaining+restartCost).Hours())
	harm *= 2 - v.team.account.Assurance(r.now)
	if v.guarantor != nil || v.Attempt.Reserved || v.Kind == api.Interactive {
		harm *= protection
	}
	return harm
}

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
