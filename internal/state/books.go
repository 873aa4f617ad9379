package state

import "github.com/allotproject/allot/internal/event"

// Books are what admission and the solver need to know of chargeback's work.
type Books struct{}

// Stopped says which budget keeps a job from starting, or nothing if none does.
func (*State) Stopped(*Job) string { return "" }

// foldBooks folds the events about money, and reports whether e was one.
func (*State) foldBooks(event.Event) bool { return false }

func (b Books) clone() Books { return b }
