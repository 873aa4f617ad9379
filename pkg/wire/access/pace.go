package access

import (
	"time"

	"golang.org/x/time/rate"
)

// Pace holds each user to a rate. The zero value is ready, for one goroutine at a time.
type Pace struct{ users map[string]*rate.Limiter }

// Take counts one more from a user, or says how long until it would. A rate of 0 is no limit.
func (p *Pace) Take(user string, perMinute int, at time.Time) (wait time.Duration) {
	if perMinute == 0 {
		return 0
	}
	if p.users == nil {
		p.users = map[string]*rate.Limiter{}
	}
	limiter := p.users[user]
	if limiter == nil || limiter.Burst() != perMinute {
		limiter = rate.NewLimiter(rate.Limit(perMinute)/60, perMinute)
		p.users[user] = limiter
	}
	reservation := limiter.ReserveN(at, 1)
	if wait = reservation.DelayFrom(at); wait > 0 {
		reservation.CancelAt(at)
	}
	return wait
}
