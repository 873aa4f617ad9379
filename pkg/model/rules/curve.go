package rules

import (
	"iter"
	"slices"
	"sort"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/state"
)

// Wanted is how many replicas of a service should be ready at a time: its curve, within its bounds.
func Wanted(v *state.Service, at time.Time) int {
	if v.Deleting {
		return 0
	}
	if v.Reserve == api.ReservePeak {
		return v.Max
	}
	wanted := 0
	if len(v.Curve) > 0 { // its first level also stands for all earlier times
		later := sort.Search(len(v.Curve), func(i int) bool { return v.Curve[i].From.After(at) })
		wanted = v.Curve[max(0, later-1)].Replicas
	}
	for _, floor := range v.Floors {
		if !at.Before(floor.From) && at.Before(floor.Until) {
			wanted = max(wanted, floor.Replicas)
		}
	}
	return min(max(wanted, *v.Min), v.Max)
}

// Curve lists the changes in [Wanted] from now on.
func Curve(v *state.Service, now time.Time) []api.Level {
	curve := []api.Level{{From: now, Replicas: Wanted(v, now)}}
	for _, t := range slices.SortedFunc(TurnsOf(v), time.Time.Compare) {
		if wanted := Wanted(v, t); t.After(now) && wanted != curve[len(curve)-1].Replicas {
			curve = append(curve, api.Level{From: t, Replicas: wanted})
		}
	}
	return curve
}

// TurnsOf yields the times at which [Wanted] can change, in no order.
func TurnsOf(v *state.Service) iter.Seq[time.Time] {
	return func(yield func(time.Time) bool) {
		for _, level := range v.Curve {
			if !yield(level.From) {
				return
			}
		}
		for _, floor := range v.Floors {
			if !yield(floor.From) || !yield(floor.Until) {
				return
			}
		}
	}
}

// Peak is the most that is wanted from one time through another, and when it first is.
func Peak(v *state.Service, from, through time.Time) (most int, at time.Time) {
	most, at = Wanted(v, from), from
	consider := func(t time.Time, replicas int) {
		if min(replicas, v.Max) >= most && t.After(from) && !t.After(through) {
			if wanted := Wanted(v, t); wanted > most || wanted == most && t.Before(at) {
				most, at = wanted, t
			}
		}
	}
	for _, level := range v.Curve {
		consider(level.From, level.Replicas)
	}
	for _, floor := range v.Floors {
		consider(floor.From, floor.Replicas)
	}
	return most, at
}
