package planner

import "math/bits"

// bitSet is a set of small numbers, mostly nodes, so that one instruction asks a question of 64 of them.
type bitSet []uint64

func newBitSet(size int) bitSet { return make(bitSet, (size+63)/64) }

func (s bitSet) add(i int)      { s[i>>6] |= 1 << (i & 63) }
func (s bitSet) remove(i int)   { s[i>>6] &^= 1 << (i & 63) }
func (s bitSet) has(i int) bool { return s[i>>6]&(1<<(i&63)) != 0 }

// keep narrows s to the members that are also in other, and returns how many are left.
func (s bitSet) keep(other bitSet) int {
	left := 0
	for w, word := range other[:len(s)] {
		s[w] &= word
		left += bits.OnesCount64(s[w])
	}
	return left
}

// drop takes the members of other out of s.
func (s bitSet) drop(other bitSet) {
	for w, word := range other[:len(s)] {
		s[w] &^= word
	}
}

// shun is drop, unless that would leave nothing. It reports whether any member lies outside other.
func (s bitSet) shun(other bitSet) bool {
	for w, word := range other[:len(s)] {
		if s[w]&^word != 0 {
			s.drop(other)
			return true
		}
	}
	return false
}

// next returns the first member at or after from, or -1.
func (s bitSet) next(from int) int {
	for w := from >> 6; w < len(s); w, from = w+1, 0 {
		if word := s[w] >> (from & 63) << (from & 63); word != 0 {
			return w<<6 + bits.TrailingZeros64(word)
		}
	}
	return -1
}

// meets reports whether the two sets share a member.
func (s bitSet) meets(other bitSet) bool {
	for w, word := range other[:len(s)] {
		if s[w]&word != 0 {
			return true
		}
	}
	return false
}

func (s bitSet) count() (members int) {
	for _, word := range s {
		members += bits.OnesCount64(word)
	}
	return members
}
