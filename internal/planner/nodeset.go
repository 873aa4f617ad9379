package planner

import "math/bits"

// nodeSet has a bit for each node, so that one instruction asks a question of 64 nodes.
type nodeSet []uint64

func newNodeSet(nodes int) nodeSet { return make(nodeSet, (nodes+63)/64) }

func (s nodeSet) add(node int)      { s[node>>6] |= 1 << (node & 63) }
func (s nodeSet) remove(node int)   { s[node>>6] &^= 1 << (node & 63) }
func (s nodeSet) has(node int) bool { return s[node>>6]&(1<<(node&63)) != 0 }

// keep narrows s to the nodes that are also in other, and returns how many are left.
func (s nodeSet) keep(other nodeSet) int {
	left := 0
	for w, word := range other[:len(s)] {
		s[w] &= word
		left += bits.OnesCount64(s[w])
	}
	return left
}

// drop takes the nodes of other out of s.
func (s nodeSet) drop(other nodeSet) {
	for w, word := range other[:len(s)] {
		s[w] &^= word
	}
}

// shun is drop, unless that would leave nothing. It reports whether any node lies outside other.
func (s nodeSet) shun(other nodeSet) bool {
	for w, word := range other[:len(s)] {
		if s[w]&^word != 0 {
			s.drop(other)
			return true
		}
	}
	return false
}

// next returns the first node at or after from, or -1.
func (s nodeSet) next(from int) int {
	for w := from >> 6; w < len(s); w, from = w+1, 0 {
		if word := s[w] >> (from & 63) << (from & 63); word != 0 {
			return w<<6 + bits.TrailingZeros64(word)
		}
	}
	return -1
}

// meets reports whether the two sets share a node.
func (s nodeSet) meets(other nodeSet) bool {
	for w, word := range other[:len(s)] {
		if s[w]&word != 0 {
			return true
		}
	}
	return false
}
