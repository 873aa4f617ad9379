package schedule

import (
	"slices"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/rules"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/services/solver/planner"
)

// A move must save this many times the GPU time that it wastes, since the saving is a guess.
const moveMargin = 10

// defragment moves small jobs together for the first job that only fragmentation keeps waiting.
// Nobody loses GPUs by it: each job that moves has others pinned to it before it is told to stop.
func (r *Round) defragment() {
	const maxTries = 2
	var tried []int // sizes
	for _, c := range r.queue.inTurn {
		if c.reason == api.WaitFragmentation && c.Tier != api.Opportunistic && (c.owner || c.insists()) && !slices.Contains(tried, c.GPUs) {
			if tried = append(tried, c.GPUs); r.makeWay(c) || len(tried) == maxTries {
				return
			}
		}
	}
}

func (r *Round) makeWay(c *candidate) bool {
	ask := r.ask(c.Job, r.Now.Add(c.stay))
	for _, v := range r.allVictims() {
		if v.movable && v.HeldGPUs < c.GPUs && len(v.Attempt.Members) == 1 && !v.Attempt.Reserved {
			ask.Victims = append(ask.Victims, r.priced(&v))
		}
	}
	if len(ask.Victims) == 0 {
		return false
	}
	trial := planner.NewPass(&r.problem)
	at := trial.Place(&ask)
	if len(at.Displaces) == 0 {
		return false
	}
	var movers []*state.Job
	for _, hold := range at.Displaces {
		movers = append(movers, r.Holders[hold].Job)
	}
	if !r.pays(c, movers) {
		return false
	}
	slices.SortStableFunc(movers, func(a, b *state.Job) int { return b.GPUs - a.GPUs })
	var pins []event.Event
	for _, job := range movers {
		move := r.ask(job, r.Now)
		move.Groups = nil // it holds no more than before
		to := trial.Place(&move)
		if !to.Placed() {
			return false
		}
		pins = append(pins, r.pinEvent(job.ID, to.Parts))
	}
	r.events = append(r.events, pins...)
	r.displace(c, at, func(*victim) event.Right { return event.Defragment })
	return true
}

// pays sets the moves' waste against the GPUs that would stand idle until the movers ended by themselves.
func (r *Round) pays(c *candidate, movers []*state.Job) bool {
	var wait time.Duration
	moved := 0
	for _, job := range movers {
		wait, moved = max(wait, rules.Remaining(job, r.Now)), moved+job.GPUs
	}
	return float64(c.GPUs)*min(wait, c.remaining).Hours() > moveMargin*float64(moved)*restartCost.Hours()
}
