package state

import "slices"

// find points to the first item that matches, or is nil.
func find[T any](items []T, match func(*T) bool) *T {
	for i := range items {
		if match(&items[i]) {
			return &items[i]
		}
	}
	return nil
}

// without leaves the slice as it is, since clones of the state may share it.
func without[T any](items []T, drop func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), drop)
}

// removeAt moves the shorter side, so that emptying a queue from its front takes linear time.
func removeAt[T any](items []T, i int) []T {
	if i >= len(items)/2 {
		return slices.Delete(items, i, i+1)
	}
	copy(items[1:], items[:i])
	clear(items[:1])
	return items[1:]
}
