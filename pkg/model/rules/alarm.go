package rules

import (
	"time"
)

// Alarm keeps the first of the times to come that it is told of.
type Alarm struct{ Now, Wake time.Time }

// WakeBy ignores a time that has come.
func (a *Alarm) WakeBy(t time.Time) {
	if t.After(a.Now) && (a.Wake.IsZero() || t.Before(a.Wake)) {
		a.Wake = t
	}
}

// WakeIn is [Alarm.WakeBy] for a time from now.
func (a *Alarm) WakeIn(d time.Duration) {
	if d > 0 {
		a.WakeBy(a.Now.Add(d))
	}
}

// Due reports whether a time has come, and otherwise asks to be woken then.
func (a *Alarm) Due(t time.Time) bool {
	a.WakeBy(t)
	return !t.After(a.Now)
}
