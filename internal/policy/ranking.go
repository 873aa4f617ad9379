package policy

import (
	"cmp"
	"math"
	"slices"
)

// rank is a job's place in the queue, small so that thousands stay within the processor's cache.
type rank struct {
	// turn is the GPU-hours that its team will have been served once the job is done, made dearer by load and
	// cheaper by waiting. It is never negative.
	turn  float64
	class uint8
	// index counts from 0 without gaps, in the order of the jobs' ids.
	index int32
}

func byTurn(a, b rank) int {
	return cmp.Or(cmp.Compare(a.class, b.class), cmp.Compare(a.turn, b.turn), cmp.Compare(a.index, b.index))
}

// ranking puts ranks in the order of [byTurn].
type ranking struct{ ranks, spare []rank }

// fewRanks are sorted sooner by comparing them.
const fewRanks = 100

// sort is a radix sort, since every round sorts the whole queue three times. The bits of floats that are not negative
// are in the same order as their values.
func (r *ranking) sort() {
	if len(r.ranks) <= fewRanks {
		slices.SortFunc(r.ranks, byTurn)
		return
	}
	if r.spare == nil {
		r.spare = make([]rank, len(r.ranks))
	}
	for _, each := range r.ranks {
		r.spare[each.index] = each
	}
	r.ranks, r.spare = r.spare, r.ranks
	for shift := 0; shift < 64; shift += 8 {
		r.sortStably(func(each rank) uint8 { return uint8(math.Float64bits(each.turn) >> shift) })
	}
	r.sortStably(func(each rank) uint8 { return each.class })
}

func (r *ranking) sortStably(digit func(rank) uint8) {
	var next [257]int32
	for _, each := range r.ranks {
		next[int(digit(each))+1]++
	}
	for d := range 256 {
		next[d+1] += next[d]
	}
	for _, each := range r.ranks {
		d := digit(each)
		r.spare[next[d]] = each
		next[d]++
	}
	r.ranks, r.spare = r.spare, r.ranks
}
