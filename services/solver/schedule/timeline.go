package schedule

import (
	"slices"
	"time"

	"github.com/allotproject/allot/pkg/model/rules"
)

const horizonSteps = int(24 * time.Hour / rules.StepLength)

// timeline is when each step of a problem begins.
type timeline []time.Time

func evenSteps(from time.Time, step time.Duration, steps int) timeline {
	line := make(timeline, steps)
	for i := range line {
		line[i] = from.Add(time.Duration(i) * step)
	}
	return line
}

// nextDay follows the clock's timesteps, so that plans made at different times line up.
func nextDay(now time.Time) timeline {
	return evenSteps(now.Truncate(rules.StepLength), rules.StepLength, horizonSteps)
}

// before counts the steps that begin before t, which is the End of work that lasts until t.
func (line timeline) before(t time.Time) int {
	i, _ := slices.BinarySearchFunc(line, t, time.Time.Compare)
	return max(1, i)
}

// at is the step that holds t.
func (line timeline) at(t time.Time) int { return line.before(t.Add(1)) - 1 }

func (line timeline) last() time.Time { return line[len(line)-1] }
