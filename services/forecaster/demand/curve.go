package demand

import (
	"slices"
	"time"

	"github.com/allotproject/allot/pkg/api"
)

// Curve is levels in order of time. The first also stands for all earlier times, and the last for all later.
type Curve []api.Level

// Curve is the replicas that should be ready from now for a day, or nothing before the first observation.
// Beyond the next hour or two it has the highest level of each hour, to keep it short.
func (m *Model) Curve(now time.Time) (curve Curve) {
	if len(m.History) == 0 {
		return nil
	}
	grain, hour := m.grain(), max(m.Step, m.Day/24)
	coarse := Align(now, hour).Add(2 * hour)
	d := m.damped(Align(now, m.Step))
	curve = Curve{{From: now, Replicas: d.Replicas}}
	for at := Align(now, grain).Add(grain); at.Before(now.Add(m.Day)); at = at.Add(grain) {
		d = m.damp(d, at)
		if last := &curve[len(curve)-1]; !last.From.Before(coarse) && last.From.After(at.Add(-hour)) {
			last.Replicas = max(last.Replicas, d.Replicas)
		} else {
			curve = append(curve, api.Level{From: at, Replicas: d.Replicas})
		}
	}
	return curve.compact()
}

// At is the level at a time, or zero if the curve is empty.
func (c Curve) At(t time.Time) (replicas int) {
	for i, level := range c {
		if i > 0 && level.From.After(t) {
			break
		}
		replicas = level.Replicas
	}
	return replicas
}

// Raise returns a copy that is at least so high between two times.
func (c Curve) Raise(from, until time.Time, replicas int) Curve {
	raised := slices.Clone(c).split(from).split(until)
	for i, level := range raised {
		if !level.From.Before(from) && level.From.Before(until) {
			raised[i].Replicas = max(level.Replicas, replicas)
		}
	}
	return raised.compact()
}

// WithoutFalls returns a copy that never falls.
func (c Curve) WithoutFalls() Curve {
	rising := slices.Clone(c)
	for i := 1; i < len(rising); i++ {
		rising[i].Replicas = max(rising[i].Replicas, rising[i-1].Replicas)
	}
	return rising.compact()
}

// WithoutDips returns a copy in which no replica stops for less than some time. It follows on a standing level.
func (c Curve) WithoutDips(standing int, shortest time.Duration) Curve {
	filled := slices.Clone(c)
	for i, level := range c {
		soon := level.Replicas
		for _, later := range c[i+1:] {
			if later.From.Sub(level.From) >= shortest {
				break
			}
			soon = max(soon, later.Replicas)
		}
		standing = max(level.Replicas, min(standing, soon))
		filled[i].Replicas = standing
	}
	return filled.compact()
}

// split makes a level start at a time, unless that is before the curve.
func (c Curve) split(t time.Time) Curve {
	i, found := slices.BinarySearchFunc(c, t, func(level api.Level, t time.Time) int { return level.From.Compare(t) })
	if found || i == 0 {
		return c
	}
	return slices.Insert(c, i, api.Level{From: t, Replicas: c[i-1].Replicas})
}

func (c Curve) compact() Curve {
	return slices.CompactFunc(c, func(a, b api.Level) bool { return a.Replicas == b.Replicas })
}
