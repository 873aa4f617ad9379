package schedule

import (
	"time"

	"github.com/allotproject/allot/pkg/model/rules"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/pkg/text/instant"
)

// bookingLine takes the longest step on which everything begins and ends, if there is one: that is exact, and the
// search is faster the fewer steps it has. Otherwise it rounds to timesteps.
func bookingLine(s *state.State, jobs []*state.Job, now time.Time) (timeline, time.Duration) {
	const maxSteps = int(rules.BookingHorizon/rules.StepLength) + horizonSteps
	step := rules.StepLength
	if len(jobs) == 0 {
		for _, v := range s.Services {
			step = min(step, v.Demand.Step.Std())
		}
		return evenSteps(now.Truncate(step), step, horizonSteps), step
	}
	span := bookingSpan(jobs, now)
	if common := commonStep(s, jobs, now); common >= time.Minute && int(span/common) <= maxSteps {
		return evenSteps(now, common, max(2, int((span+common-1)/common))), common
	}
	return evenSteps(now.Truncate(step), step, int(span/step)), step
}

// bookingSpan is a day, or as much more as the jobs' earliest starts and deadlines call for.
func bookingSpan(jobs []*state.Job, now time.Time) time.Duration {
	span := 24 * time.Hour
	for _, job := range jobs {
		wait := instant.Latest(job.EarliestStart, now).Sub(now)
		span = max(span, wait+6*time.Hour, min(instant.Latest(job.Deadline, now).Sub(now), rules.BookingHorizon))
	}
	return span
}

// commonStep is the greatest common divisor of all the lengths and times to come.
func commonStep(s *state.State, jobs []*state.Job, now time.Time) (common time.Duration) {
	divides := func(d time.Duration) {
		for d > 0 {
			common, d = d, common%d
		}
	}
	for _, job := range jobs {
		divides(job.EarliestStart.Sub(now))
		divides(rules.Expected(job, now))
	}
	for _, job := range s.Running {
		if job.Replica == nil {
			divides(rules.Expected(job, now))
		}
	}
	for _, v := range s.Services {
		divides(v.Warming().Truncate(time.Millisecond))
		divides(v.Drain.Std())
		for t := range rules.TurnsOf(v) {
			divides(t.Sub(now))
		}
	}
	return common
}
