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
	// turn orders the queue. It is the GPU-hours that its team will have been served once the job is done,
	// made dearer by load and cheaper by waiting.
	turn float64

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
func (st *Standing) queue(jobs []*state.Job) []*candidate {
	storage := make([]candidate, len(jobs))
	queue := make([]*candidate, len(jobs))
	var sibling *candidate
	for i, job := range jobs {
		storage[i] = candidate{Job: job, team: st.teamOf(job), remaining: length(job, st.now), reason: st.heldBack(job)}
		c := &storage[i]
		if job.Task.Array != 0 && job.Attempts == 0 { // one guess for them all keeps an array's tasks in order
			if sibling != nil && sibling.Task.Array == job.Task.Array && sibling.TimeLimit == job.TimeLimit {
				c.remaining = sibling.remaining
			}
			sibling = c
		}
		c.turn, queue[i] = c.gpuHours()/st.urgency(c)/c.priorityWeight(), c
	}

	type member struct {
		team *team
		user string
	}
	type tally struct{ served, cost float64 }
	users := map[member]*tally{}
	slices.SortFunc(queue, byTurn)
	for _, c := range queue {
		user := users[member{c.team, c.User}]
		if user == nil {
			user = &tally{cost: 1 + c.team.userLoad(c.User, st.now)}
			users[member{c.team, c.User}] = user
		}
		c.turn = user.served + c.gpuHours()
		if c.reason == "" { // one that cannot start delays no other
			user.served = c.turn
		}
		c.turn *= user.cost / st.urgency(c) / c.priorityWeight()
	}

	served, latest := make([]float64, len(st.teams.all)), make([]*candidate, len(st.teams.all))
	slices.SortFunc(queue, byTurn)
	for _, c := range queue {
		t := c.team.index
		c.turn = (served[t] + c.gpuHours()) * (1 + c.team.load) / st.urgency(c)
		if c.reason != "" {
			continue
		}
		served[t] += c.gpuHours()
		if before := latest[t]; before != nil && before.class() == c.class() {
			c.turn = max(c.turn, math.Nextafter(before.turn, math.Inf(1))) // the team's own order stands
		}
		latest[t] = c
	}
	slices.SortFunc(queue, byTurn)
	return queue
}

func byTurn(a, b *candidate) int {
	if a.class() != b.class() {
		return a.class() - b.class()
	}
	return cmp.Or(cmp.Compare(a.turn, b.turn), cmp.Compare(a.ID, b.ID))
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
