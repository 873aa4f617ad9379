package schedule

import (
	"math"
	"slices"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/quota"
	"github.com/allotproject/allot/pkg/model/rules"
	"github.com/allotproject/allot/pkg/model/state"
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
	*quota.Holder
	hold      int
	remaining time.Duration
	// These repeat what its job says, since a round asks them of every victim for each of many claims.
	tier                  api.Tier
	preemptible, reserved bool
	// movable is a restartable job that has had its minimum runtime.
	movable bool
	// split and tenants stand in place of all but hold, for a GPU that several jobs hold.
	split   *split
	tenants []victim
}

// minRuntime grows with each displacement, so that a job cannot be pushed around for ever.
func (st *footing) minRuntime(job *state.Job) time.Duration {
	return st.State.Config.Settings().MinRuntime.Std() * time.Duration(1+job.Displacements)
}

// allVictims lists the holds that some claim might displace, in their order.
func (r *Round) allVictims() []victim {
	if r.victims != nil {
		return r.victims
	}
	r.victims = make([]victim, 0, len(r.State.Running))
	for i := range r.State.Running {
		if h := &r.Holders[i]; h.HeldGPUs > 0 && h.Preemptible && r.splitOf[i] == nil {
			r.victims = append(r.victims, r.victimAt(i))
		}
	}
	for _, sp := range r.splits {
		if sp.hold < len(r.State.Running) || sp.closed {
			continue
		}
		whole := victim{hold: sp.hold, split: sp}
		for _, t := range sp.staying() {
			if t.running != noHold {
				whole.tenants = append(whole.tenants, r.victimAt(t.running))
			}
		}
		r.victims = append(r.victims, whole)
	}
	return r.victims
}

// priced is a victim's hold, with the cost of displacing it. Most are never offered to the planner, and need none.
func (r *Round) priced(v *victim) int {
	if hold := &r.problem.Holds[v.hold]; hold.Cost == 0 {
		for _, job := range v.jobs() {
			hold.Cost += r.harm(&job)
		}
	}
	return v.hold
}

func (r *Round) victimAt(running int) victim {
	h := &r.Holders[running]
	return victim{
		Holder: h, hold: running, remaining: rules.Length(h.Job, r.Now), tier: h.Tier, preemptible: h.Preemptible, reserved: h.Attempt.Reserved,
		movable: rules.Restartable(h.Job) && h.Attempt.Ran(r.Now) >= r.minRuntime(h.Job),
	}
}

// jobs are those that go if the victim's hold does.
func (v *victim) jobs() []victim {
	if v.split != nil {
		return v.tenants
	}
	return []victim{*v}
}

func (r *Round) mayDisplace(c *claim, v *victim) bool {
	if v.split == nil {
		return r.right(c, v) != ""
	}
	return !slices.ContainsFunc(v.tenants, func(t victim) bool { return r.right(c, &t) == "" })
}

func displacement(v *victim, beneficiary api.JobID, right event.Right) event.Event {
	return &event.AttemptDisplaced{AttemptID: v.AttemptID(), Displacement: event.Displacement{For: beneficiary, Right: right}}
}

// harm is the GPU time that a displacement wastes, weighed so as to spare jobs that were displaced before,
// are about to finish, or are of a higher tier or a team that is short of its guarantee.
func (r *Round) harm(v *victim) float64 {
	wasted := restartCost + rules.DisplacedGrace(v.Job).Std()
	if !v.Checkpoint && v.Replica == nil {
		wasted += v.Attempt.Unsaved(r.Now)
	}
	harm := (v.Held.GPUs() + nuisance) * wasted.Hours() * tierWeight[v.Tier]
	harm *= float64(1 + v.Displacements)
	harm *= 1 + math.Sqrt(24/(v.remaining+restartCost).Hours())
	harm *= 2 - v.Owner.Account.Assurance(r.Now)
	if v.Guarantor != nil || v.Attempt.Reserved || v.Kind == api.Interactive {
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
	all := r.allVictims()
	for i := range all {
		if r.mayDisplace(&c, &all[i]) {
			victims = append(victims, r.priced(&all[i]))
		}
	}
	if len(victims) > 0 || c.guarantor != nil || c.reserved != nil {
		victims = append(victims, r.leaving...)
	}
	r.victimLists[c] = victims
	return victims
}
