package demand

import (
	"slices"
	"time"
)

// maxHistory is four weeks at the finest grain.
const maxHistory = 4 * daysInWeek * 288

// history is the latest observations, in order and without overlaps. It is kept so that the model can learn again
// when older demand is imported or its settings change.
type history []Observation

// add appends an observation, or merges it into the last if they start within the same grain.
func (h *history) add(o Observation, grain time.Duration) {
	if n := len(*h); n > 0 && Align((*h)[n-1].From, grain).Equal(Align(o.From, grain)) {
		last := &(*h)[n-1]
		last.Value += (o.Value - last.Value) * float64(o.span()) / float64(last.span()+o.span())
		last.Until = o.Until
		return
	}
	*h = append((*h)[max(0, len(*h)+1-maxHistory):], o)
}

// with merges observations into a copy, in place of those that they overlap.
func (h history) with(imported []Observation) (merged []Observation) {
	for _, o := range imported {
		for ; len(h) > 0 && h[0].From.Before(o.Until); h = h[1:] {
			if !h[0].Until.After(o.From) {
				merged = append(merged, h[0])
			}
		}
		merged = append(merged, o)
	}
	return slices.Concat(merged, h)
}

// Align is the start of the step that holds a time. Steps are counted from 1970.
func Align(t time.Time, step time.Duration) time.Time { return t.Add(-phase(t, step)) }

func phase(t time.Time, period time.Duration) time.Duration {
	return (time.Duration(t.UnixNano())%period + period) % period
}
