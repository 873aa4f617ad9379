package demand

import "time"

// deadBand is added to the margin before a replica is let go, so that demand at the edge of one does not toggle it.
const deadBand = 0.5

// damper lets the number of replicas rise at once, and fall only when they have been spare for a while.
type damper struct {
	Replicas int
	Until    time.Time // they are kept at least this long
}

// damped is the damper in the step that starts at a time, after the last observation.
func (m *Model) damped(at time.Time) damper {
	d := m.Damper
	if at.Sub(m.Latest().Until) >= m.Step {
		d.Until = at.Add(m.Step) // nothing is let go on no news
	}
	return m.damp(d, at)
}

func (m *Model) damp(d damper, at time.Time) damper {
	if need := m.need(at, 0); need >= d.Replicas {
		return damper{Replicas: need, Until: at.Add(m.Hold())}
	}
	if at.Before(d.Until) {
		return d
	}
	soon := 0
	for ahead := time.Duration(0); ahead < m.Hold(); ahead += m.grain() {
		soon = max(soon, m.need(at.Add(ahead), deadBand))
	}
	if soon >= d.Replicas {
		return d
	}
	return damper{Replicas: soon, Until: at.Add(m.Hold())}
}

// Replicas is how many should be ready in the step that starts at a time, after the last observation.
func (m *Model) Replicas(at time.Time) int { return m.damped(at).Replicas }
