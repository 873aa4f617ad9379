package forecaster

import (
	"slices"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/services/forecaster/demand"
)

const (
	// A sample says something about the present load for this long, or for a step if that is shorter.
	fresh = time.Minute
	// A sample this many times the ones before it is believed without waiting for a second.
	leap = 1.5
	// A queue is growing once it has set this many records, and no longer after this many looks without one.
	growingAfter, shrinkingAfter = 3, 3
)

// surge watches the raw samples for what cannot wait until the step ends. No single low sample resets anything in it.
type surge struct {
	recent []reading // the last three
	queue  queue
	// highs are the replicas that the load has lately needed: ever later, and ever fewer.
	highs []api.Level
}

type reading struct {
	at    time.Time
	value float64
}

// queue looks at the waiting requests about as often as a source is polled, however often it hears of them.
type queue struct {
	looked          time.Time
	highest         float64 // since the last look
	record          float64
	records, misses int
}

func (s *surge) add(sample api.DemandSample, at time.Time, settings demand.Settings) {
	s.recent = append(s.recent[max(0, len(s.recent)-2):], reading{at, sample.Value})
	needed := settings.Serve(s.load(at, settings.Step))
	s.highs = slices.DeleteFunc(s.highs, func(high api.Level) bool { return high.Replicas <= needed || !lately(high, at, settings) })
	s.highs = append(s.highs, api.Level{From: at, Replicas: needed})
	s.queue.highest = max(s.queue.highest, sample.Queue)
	if at.Sub(s.queue.looked) >= pollInterval(settings.Step)/2 {
		s.queue.look(at)
	}
}

func (q *queue) look(at time.Time) {
	if q.highest > q.record {
		q.record, q.records, q.misses = q.highest, q.records+1, 0
	} else if q.misses++; q.misses >= shrinkingAfter {
		q.record, q.records = q.highest, 0
	}
	q.looked, q.highest = at, 0
}

// load is the demand now, or zero if that is not known: the median of the fresh samples, unless the last has leapt.
func (s *surge) load(now time.Time, step time.Duration) float64 {
	values := make([]float64, 0, 3)
	for _, r := range s.recent {
		if now.Sub(r.at) < min(fresh, step) {
			values = append(values, r.value)
		}
	}
	if len(values) == 0 {
		return 0
	}
	last := values[len(values)-1]
	slices.Sort(values)
	if median := values[len(values)/2]; last < leap*median {
		return median
	}
	return last
}

// high is the most replicas that the load has needed lately. The model sees only means, and would let some of them go.
func (s *surge) high(now time.Time, settings demand.Settings) int {
	for _, high := range s.highs {
		if lately(high, now, settings) {
			return high.Replicas
		}
	}
	return 0
}

func lately(high api.Level, now time.Time, settings demand.Settings) bool {
	return now.Sub(high.From) < settings.Hold()*2/3
}

// backlog reports whether the queue keeps growing.
func (s *surge) backlog(now time.Time, step time.Duration) bool {
	return s.queue.records >= growingAfter && s.queue.misses == 0 && now.Sub(s.queue.looked) < min(fresh, step)
}
