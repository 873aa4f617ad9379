package forecaster

import (
	"math"

	prom "github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
)

// counted is the core with its metrics, which the simulator does without.
type counted struct {
	*core
	observed, missed               *prom.CounterVec
	judged, withinTwo, withinRange prom.Counter
}

func newCounted(c *core, metrics promauto.Factory) counted {
	counter := func(name, help string) prom.Counter {
		return metrics.NewCounter(prom.CounterOpts{Name: name, Help: help})
	}
	byService := func(name, help string) *prom.CounterVec {
		return metrics.NewCounterVec(prom.CounterOpts{Name: name, Help: help}, []string{"service"})
	}
	return counted{
		core:        c,
		observed:    byService("allot_demand_observed_total", "The sum of a service's demand over the steps that had a forecast."),
		missed:      byService("allot_demand_error_total", "The sum of the absolute errors of those forecasts, made one step ahead."),
		judged:      counter("allot_runtime_guesses_total", "Guesses at submission whose job has ended."),
		withinTwo:   counter("allot_runtime_guesses_within_two_total", "Those whose job ran within a factor of two of the median."),
		withinRange: counter("allot_runtime_guesses_within_range_total", "Those whose job ran between the low and the high guess."),
	}
}

// Witness implements [runner.Witness].
func (c counted) Witness(s *state.State, e event.Event, own bool) {
	switch e := e.(type) {
	case *event.ServiceDeleted:
		c.observed.DeleteLabelValues(e.Name)
		c.missed.DeleteLabelValues(e.Name)
	case *event.DemandObserved:
		if f := c.memory.Forecasts[e.Service]; own && f != nil && !f.Model.Latest().Until.IsZero() {
			c.observed.WithLabelValues(e.Service).Add(max(0, e.Value))
			c.missed.WithLabelValues(e.Service).Add(math.Abs(e.Value - f.Model.Expected(e.From)))
		}
	case *event.JobPredicted:
		if own { // each guess carries the record so far, and the state has that of the last
			c.judged.Add(float64(max(0, e.Accuracy.Jobs-s.Accuracy.Jobs)))
			c.withinTwo.Add(float64(max(0, e.Accuracy.WithinTwo-s.Accuracy.WithinTwo)))
			c.withinRange.Add(float64(max(0, e.Accuracy.WithinRange-s.Accuracy.WithinRange)))
		}
	}
}
