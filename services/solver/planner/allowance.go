package planner

import "time"

// allowance is what one worker may spend: moves, time, or both.
type allowance struct {
	moves       float64 // no limit if 0
	used        int
	from, until time.Time // no limit if until is zero
	stop        <-chan struct{}
}

// progress runs from 0 to 1.
func (a allowance) progress() float64 {
	select {
	case <-a.stop:
		return 1
	default:
	}
	done := 0.0
	if a.moves > 0 {
		done = float64(a.used) / a.moves
	}
	if a.until.IsZero() {
		return done
	}
	now := time.Now()
	if !now.Before(a.until) {
		return 1
	}
	return max(done, float64(now.Sub(a.from))/float64(a.until.Sub(a.from)))
}

// part is the allowance between two points of its progress.
func (a allowance) part(from, to float64) allowance {
	a.moves *= to - from
	if !a.until.IsZero() {
		whole := float64(a.until.Sub(a.from))
		a.from, a.until = a.from.Add(time.Duration(from*whole)), a.from.Add(time.Duration(to*whole))
	}
	return a
}

// nth is one of so many equal parts.
func (a allowance) nth(n, parts int) allowance {
	return a.part(float64(n)/float64(parts), float64(n+1)/float64(parts))
}
