package schedule

import (
	"slices"

	"github.com/allotproject/allot/pkg/api"
)

// queue is the waiting jobs in the order of the cost of delaying them.
type queue struct {
	inTurn  []*candidate
	special []*candidate // those that are not plain, in turn
	// byID has all of them as they lie in memory, which is several times quicker to go through.
	byID []candidate

	peers  []*peers
	arrays *arrays

	weights []weight // scratch
	order   ranking  // scratch
}

// newQueue takes over the memory of a queue that is no longer in use, if it is given one. That is most of what a round
// would allocate.
func (st *footing) newQueue(spent queue) queue {
	jobs := st.State.Waiting
	q := queue{
		byID: resized(spent.byID, len(jobs)), inTurn: resized(spent.inTurn, len(jobs))[:0], arrays: st.newArrays(),
		weights: resized(spent.weights, len(jobs))[:0], order: spent.order,
	}
	known, users := map[peersKey]*peers{}, userTallies{}
	var throttled []*candidate // they take no turn, so as to delay no other job
	for i, job := range jobs {
		c, key := &q.byID[i], peersKeyOf(job)
		*c = st.newCandidate(job, q.arrays.lengthOf(job, st.Now))
		if c.peers = known[key]; c.peers == nil {
			c.peers = &peers{first: c, user: users.of(st.TeamOf(job), job.User, st.Now)}
			known[key], q.peers = c.peers, append(q.peers, c.peers)
		}
		c.team = c.peers.user.team
		if q.arrays.holdsBack(c) {
			c.tried, c.reason, throttled = true, api.WaitThrottle, append(throttled, c)
		} else {
			q.weights = append(q.weights, c.weight())
		}
	}
	q.order.takeTurns(q.weights, len(st.Tree.All))
	for _, r := range q.order.ranks {
		q.add(q.weights[r.index].candidate)
	}
	for _, c := range throttled {
		q.add(c)
	}
	return q
}

func (q *queue) add(c *candidate) {
	if c.place, q.inTurn = len(q.inTurn), append(q.inTurn, c); !c.plain {
		q.special = append(q.special, c)
	}
}

// where picks some of the queue, in its order.
func (q *queue) where(wanted func(*candidate) bool) (picked []*candidate) {
	for i := range q.byID {
		if c := &q.byID[i]; wanted(c) {
			picked = append(picked, c)
		}
	}
	slices.SortFunc(picked, func(a, b *candidate) int { return a.place - b.place })
	return picked
}

// resized is a slice of some length and any content, in the old one's memory if that is enough.
func resized[T any](old []T, length int) []T { return slices.Grow(old[:0], length)[:length] }
