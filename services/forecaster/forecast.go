package forecaster

import (
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/spec"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/pkg/text/instant"
	"github.com/allotproject/allot/services/forecaster/demand"
)

// overMax is how far above what a service could ever serve its demand is still learned.
const overMax = 4

// forecast is what the log has shown of one service's demand.
type forecast struct {
	Model *demand.Model
	// Heard is when the source was last known to be alive, or when the service was created.
	Heard time.Time
	// Drawn is when the curve was written. It is zero if the model has changed since.
	Drawn time.Time
	// Rises are those of earlier curves that are still held.
	Rises []api.Level
}

func (c *core) foldDemand(s *state.State, e event.Event) {
	switch e := e.(type) {
	case *event.ServiceApplied:
		c.applied(e)
	case *event.ServiceDeleted:
		delete(c.memory.Forecasts, e.Name)
		delete(c.feeds, e.Name)
	case *event.DemandImported:
		if f := c.changing(e.Service); f != nil {
			f.Model.Import(observations(e.DemandHistory, e.Time))
		}
	case *event.DemandObserved:
		if f := c.changing(e.Service); f != nil {
			f.Model.Observe(demand.Observation{From: e.From, Until: e.Until, Value: e.Value})
			f.Heard = instant.Latest(f.Heard, e.Until)
		}
	case *event.ServiceForecast:
		if f, v := c.memory.Forecasts[e.Service], s.Services.Find(e.Service); f != nil && v != nil {
			f.drawn(v, e)
		}
	}
}

// changing returns a service's forecast, if it has one, and has its curve looked at again.
func (c *core) changing(service string) *forecast {
	f := c.memory.Forecasts[service]
	if f != nil {
		f.Drawn = time.Time{}
	}
	if feed := c.feeds[service]; feed != nil {
		feed.reviewed, feed.settled = time.Time{}, false
	}
	return f
}

func (c *core) applied(e *event.ServiceApplied) {
	spec := e.Service
	settings := demand.Settings{
		Step: spec.Demand.Step.Std(), Day: spec.Demand.Day.Std(), Unserved: spec.Demand.Unserved,
		Capacity: spec.Capacity, Ceiling: overMax * float64(spec.Max) * spec.Capacity,
	}
	if settings.Step <= 0 || settings.Day < time.Millisecond || settings.Capacity <= 0 || settings.Unserved <= 0 {
		return
	}
	if f := c.changing(spec.Name); f != nil {
		f.Model.Configure(settings)
		return
	}
	if c.memory.Forecasts == nil {
		c.memory.Forecasts = map[string]*forecast{}
	}
	c.memory.Forecasts[spec.Name] = &forecast{Model: demand.New(settings), Heard: e.Time}
}

func (f *forecast) drawn(v *state.Service, e *event.ServiceForecast) {
	f.Drawn, f.Rises = e.Time, f.held(v.Curve, e.Time, e.Time)
	if present := demand.Curve(e.Curve).At(e.Time); present > demand.Curve(v.Curve).At(e.Time) {
		f.Rises = append(f.Rises, api.Level{From: e.Time, Replicas: present})
	}
	if v.Alert != "" && e.Alert == "" {
		f.Heard = e.Time // so that a copy that cannot reach the source does not raise the alert again at once
	}
}

// held lists the rises that a new curve must keep: those remembered, and the standing curve's up to some time.
func (f *forecast) held(standing demand.Curve, now, until time.Time) (rises []api.Level) {
	keep := func(rise api.Level) {
		if rise.From.Add(f.Model.Hold()).After(now) && !rise.From.After(until) {
			rises = append(rises, rise)
		}
	}
	for _, rise := range f.Rises {
		keep(rise)
	}
	for i := 1; i < len(standing); i++ {
		if standing[i].Replicas > standing[i-1].Replicas {
			keep(standing[i])
		}
	}
	return rises
}

// observations leaves out what lies in the future, since that would shut out the live samples.
func observations(h api.DemandHistory, now time.Time) (past []demand.Observation) {
	from := h.From
	for _, value := range h.Values {
		until := from.Add(h.Every.Std())
		if until.After(now) {
			until = now
		}
		if !from.Before(until) {
			break
		}
		if value != nil && plausible(*value) && from.Unix() >= 0 {
			past = append(past, demand.Observation{From: from, Until: until, Value: *value})
		}
		from = until
	}
	return past
}

func plausible(value float64) bool { return value >= 0 && value <= spec.MaxValue }
