// Package demand forecasts how many replicas a service needs, from its past demand alone. The live forecaster and
// `allot forecast` both use it.
//
// A [predictor] says what demand to expect and how wrong that tends to be. The margin, in multiples of that error,
// rises while more demand goes unserved than is allowed and falls while less does. A [damper] slows scaling down.
//
// A model has no clock, is bounded in size, and survives JSON. Every time constant is a share of the day or a step.
package demand

import (
	"math"
	"time"
)

// The margin starts high, since a young model does not know how wrong it can be.
const (
	firstMargin = 2.5
	maxMargin   = 6
	// The margin falls by one in a day in which all demand is served. With an allowance below this one, shortfalls
	// are rare and each weighs much, so it moves more slowly.
	briskAllowance = 0.01
)

// No margin takes a forecast beyond this many times the highest recent demand.
const overHighest = 2

// MaxReplicas keeps absurd demand from overflowing anything.
const MaxReplicas = 1_000_000

// Settings are what a model takes from its service. All but the ceiling must be positive.
type Settings struct {
	Step, Day time.Duration
	// Capacity is the demand that one replica serves, and Unserved the share that may go without.
	Capacity, Unserved float64
	// Ceiling, unless it is zero, is the most demand that is worth learning.
	Ceiling float64
}

// Hold is how long replicas are kept after they were last needed, and the shortest dip for which they stop.
func (s Settings) Hold() time.Duration { return max(s.Step, s.Day/48) }

// Serve is the number of replicas that serve a demand.
func (s Settings) Serve(demand float64) int {
	const slack = 1e-9 // for rounding errors
	return int(min(MaxReplicas, math.Ceil(demand/s.Capacity*(1-slack))))
}

// grain is the finest that history is kept and that a curve is drawn.
func (s Settings) grain() time.Duration { return max(s.Step, s.Day/288) }

// Observation is the mean demand over some time.
type Observation struct {
	From, Until time.Time
	Value       float64
}

func (o Observation) span() time.Duration { return o.Until.Sub(o.From) }

// Model is one service's forecast. Its fields are exported for JSON only.
type Model struct {
	Settings
	History history

	Predictor predictor
	Zeros     zeros
	Margin    float64
	Typical   average // demand, over about a week
	Damper    damper
}

// New returns a model that has seen nothing.
func New(s Settings) *Model {
	return &Model{Settings: s, Predictor: newPredictor(s), Zeros: newZeros(s), Margin: firstMargin}
}

// Latest is the last observation, or the zero one.
func (m *Model) Latest() Observation {
	if len(m.History) == 0 {
		return Observation{}
	}
	return m.History[len(m.History)-1]
}

// Observe learns what has happened since the last observation. Any time between the two is a gap.
func (m *Model) Observe(o Observation) {
	if end := m.Latest().Until; o.From.Before(end) {
		o.From = end
	}
	if o.span() > 0 {
		m.learn(o)
		m.History.add(o, m.grain())
	}
}

// Import puts observations, which must be in order, in place of any that they overlap, and learns everything anew.
func (m *Model) Import(imported []Observation) {
	m.relearn(m.Settings, m.History.with(imported))
}

// Configure changes the settings, and keeps what can be kept of what was learned.
func (m *Model) Configure(s Settings) {
	if s != m.Settings {
		m.relearn(s, m.History)
	}
}

func (m *Model) relearn(s Settings, observations []Observation) {
	var kept history
	for _, o := range observations {
		kept.add(o, s.grain())
	}
	*m = *New(s)
	for _, o := range kept {
		m.Observe(o)
	}
}

func (m *Model) learn(o Observation) {
	if m.Ceiling > 0 {
		o.Value = min(o.Value, m.Ceiling)
	}
	if len(m.History) > 0 {
		m.Damper = m.damped(o.From)
		if m.Zeros.doubt(o, m.Predictor.predict(o.From), m.Day) {
			return
		}
		m.calibrate(o)
	}
	m.Typical.add(o.Value, days(o.span(), m.Day), daysInWeek)
	m.Predictor.learn(o, m.Capacity)
}

// calibrate moves the margin by the difference between the demand that went unserved and the allowance. The margin is
// then a running account of the two, so they agree in the long run whatever rounding and damping add.
func (m *Model) calibrate(o Observation) {
	unserved := max(0, o.Value-float64(m.Damper.Replicas)*m.Capacity)
	if typical := m.Typical.Mean; typical > 0 {
		excess := (unserved - m.Unserved*o.Value) / typical * days(o.span(), m.Day)
		m.Margin = min(maxMargin, max(0, m.Margin+excess/max(m.Unserved, briskAllowance)))
	}
}

// need is the replicas for the step that starts at a time, with so much added to the margin.
func (m *Model) need(at time.Time, extra float64) int {
	demand := min(m.Predictor.predict(at).bound(m.Margin+extra), overHighest*m.Predictor.Highest*m.Predictor.Highest)
	if demand < min(m.Typical.Mean, m.Capacity)*m.Unserved/10 {
		return 0 // rounding up would otherwise keep one replica of an idle service for ever
	}
	return m.Serve(demand)
}

// Expected is the demand to expect, without a margin, in the step that starts at a time.
func (m *Model) Expected(at time.Time) float64 { return m.Predictor.predict(at).bound(0) }
