package policy

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/allotproject/allot/internal/planner"
	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

// A job's claim grows by its own weight with each agingPeriod that it waits.
const agingPeriod = 12 * time.Hour

// candidate is a waiting job in a round.
type candidate struct {
	*state.Job
	window *state.Window // that keeps it waiting

	team      *team
	remaining time.Duration
	place     int // in the queue

	tried     bool
	owner     bool // it was tried as one that fits a guarantee
	reason    api.WaitReason
	limit     *limit // in its way
	placement planner.Placement
	cold      bool // it has data, and found no place beside that
	bound     destination
	seat      *seat // if it starts on a split GPU
}

// queue orders the waiting jobs by the cost of delaying them, in the manner of weighted fair queueing: first each
// user's jobs, then each team's, then all. A job's turn counts all that is ahead of it in its own queue, so cutting
// work into pieces gains nothing; and priority only reorders within a team, so inflating it gains nothing either.
func (st *Standing) queue(jobs []*state.Job) (queue []*candidate, candidates []candidate) {
	candidates, weights, order := st.weigh(jobs)
	slices.SortFunc(order, byTurn)
	for i := range order {
		w := &weights[order[i].index]
		turn := w.user.served + w.gpuHours
		if w.ready { // one that cannot start delays no other
			w.user.served = turn
		}
		order[i].turn = turn * (w.user.cost / w.urgency / w.priority)
	}

	served, latest := make([]float64, len(st.teams.all)), make([]*rank, len(st.teams.all))
	slices.SortFunc(order, byTurn)
	for i := range order {
		r, w := &order[i], &weights[order[i].index]
		t := w.team.index
		if r.turn = (served[t] + w.gpuHours) * (1 + w.team.load) / w.urgency; !w.ready {
			continue
		}
		served[t] += w.gpuHours
		if before := latest[t]; before != nil && before.class == r.class {
			r.turn = max(r.turn, math.Nextafter(before.turn, math.Inf(1))) // the team's own order stands
		}
		latest[t] = r
	}

	slices.SortFunc(order, byTurn)
	queue = make([]*candidate, len(order))
	for i, r := range order {
		queue[i], candidates[r.index].place = &candidates[r.index], i
	}
	return queue, candidates
}

// rank is a job's place in the queue, small so that sorting thousands stays within the processor's cache.
type rank struct {
	// turn is the GPU-hours that its team will have been served once the job is done, made dearer by load and
	// cheaper by waiting.
	turn float64
	// index is among the jobs, which are in the order of their ids.
	class, index int32
}

func byTurn(a, b rank) int {
	switch {
	case a.class != b.class:
		return int(a.class - b.class)
	case a.turn != b.turn:
		return cmp.Compare(a.turn, b.turn)
	}
	return int(a.index - b.index)
}

// weight is what a job's turn is made of.
type weight struct {
	team                        *team
	user                        *userTally
	gpuHours, urgency, priority float64
	ready                       bool
}

type userTally struct{ served, cost float64 }

// weigh ranks each job by itself alone.
func (st *Standing) weigh(jobs []*state.Job) ([]candidate, []weight, []rank) {
	type member struct {
		team *team
		user string
	}
	users := map[member]*userTally{}
	candidates, weights, order := make([]candidate, len(jobs)), make([]weight, len(jobs)), make([]rank, len(jobs))
	var sibling *candidate
	for i, job := range jobs {
		c := &candidates[i]
		c.Job, c.team, c.remaining, c.reason = job, st.teamOf(job), length(job, st.now), st.heldBack(job)
		if job.Task.Array != 0 && job.Attempts == 0 { // one guess for them all keeps an array's tasks in order
			if sibling != nil && sibling.Task.Array == job.Task.Array && sibling.TimeLimit == job.TimeLimit {
				c.remaining = sibling.remaining
			}
			sibling = c
		}
		user := users[member{c.team, c.User}]
		if user == nil {
			user = &userTally{cost: 1 + c.team.userLoad(c.User, st.now)}
			users[member{c.team, c.User}] = user
		}
		w := weight{c.team, user, c.gpuHours(), st.urgency(c), c.priorityWeight(), c.reason == ""}
		weights[i], order[i] = w, rank{w.gpuHours / w.urgency / w.priority, int32(c.class()), int32(i)}
	}
	return candidates, weights, order
}

// class is the tier, with interactive jobs at the head of theirs.
func (c *candidate) class() int {
	if c.Kind == api.Interactive {
		return 2*int(c.Tier) - 1
	}
	return 2 * int(c.Tier)
}

func (c *candidate) gpuHours() float64 { return c.Amount().GPUs() * c.remaining.Hours() }

// priorityWeight doubles with each step of priority.
func (c *candidate) priorityWeight() float64 { return math.Ldexp(1, c.Priority) }

func (st *Standing) urgency(c *candidate) float64 {
	urgency := 1 + float64(waited(c.Job, st.now))/float64(agingPeriod)
	if !c.Deadline.IsZero() {
		urgency *= 2
	}
	return urgency
}

// length is the remaining time by which jobs are compared. Runtimes have a long tail, so the likeliest would flatter.
func length(job *state.Job, now time.Time) time.Duration {
	return time.Duration(math.Sqrt(float64(Remaining(job, now)) * float64(remainingAtWorst(job, now))))
}

// where picks some of the queue, in its order.
func (r *Round) where(wanted func(*candidate) bool) (picked []*candidate) {
	for i := range r.byID {
		if c := &r.byID[i]; wanted(c) {
			picked = append(picked, c)
		}
	}
	slices.SortFunc(picked, func(a, b *candidate) int { return a.place - b.place })
	return picked
}
