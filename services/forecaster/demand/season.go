package demand

import (
	"math"
	"time"
)

const daysInWeek = 7

func days(d, day time.Duration) float64 { return float64(d) / float64(day) }

// average is a plain mean until it has seen as much weight as it remembers, and from then on forgets exponentially.
type average struct{ Mean, Weight float64 }

func (a *average) add(value, weight, memory float64) {
	a.Weight = a.Weight*math.Exp(-weight/memory) + weight
	a.Mean += (value - a.Mean) * weight / a.Weight
}

// shrunk is the mean as if it had also seen a prior value with some weight.
func (a average) shrunk(prior, weight float64) float64 {
	return prior + (a.Mean-prior)*a.Weight/(a.Weight+weight)
}

// season is an average for each slot of a period that repeats.
type season struct {
	Period time.Duration
	Memory float64 // in periods
	Slots  []average
}

// newSeason has at most so many slots, and none shorter than a step.
func newSeason(period, step time.Duration, slots int, memory float64) season {
	return season{Period: period, Memory: memory, Slots: make([]average, max(1, min(slots, int(period/step))))}
}

func (s season) width() time.Duration { return s.Period / time.Duration(len(s.Slots)) }

func (s season) slot(t time.Time) int { return min(len(s.Slots)-1, int(phase(t, s.Period)/s.width())) }

func (s season) at(t time.Time) average { return s.Slots[s.slot(t)] }

// around pools the slots near a time, the nearest counting most.
func (s season) around(t time.Time, reach int) (pooled average) {
	n, middle := len(s.Slots), s.slot(t)
	for i := -reach; i <= reach; i++ {
		slot := s.Slots[((middle+i)%n+n)%n]
		weight := slot.Weight * (1 - math.Abs(float64(i))/float64(reach+1))
		pooled.Mean += slot.Mean * weight
		pooled.Weight += weight
	}
	if pooled.Weight > 0 {
		pooled.Mean /= pooled.Weight
	}
	return pooled
}

// add teaches a value to each slot that an observation covers.
func (s season) add(o Observation, value float64) {
	span := min(o.span(), s.Period)
	parts := (span + s.width() - 1) / s.width()
	part := span / parts
	for i := range parts {
		s.Slots[s.slot(o.From.Add(i*part+part/2))].add(value, float64(part)/float64(s.width()), s.Memory)
	}
}
