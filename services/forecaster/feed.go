package forecaster

import (
	"slices"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/services/forecaster/demand"
)

// maxUnlogged bounds the steps that wait while the log cannot be written. Older ones become gaps.
const maxUnlogged = 64

// feed is what this copy alone knows of a service: its raw samples, and how far it has got with them.
type feed struct {
	unlogged []event.DemandObserved // oldest first; the last may be unfinished
	surge    surge
	heard    time.Time
	trouble  string // why the source last gave no sample

	reviewed  time.Time // the step in which the curve was last found good enough
	settled   bool      // there is nothing to decide before wake
	wake      time.Time
	listening time.Time // since when this copy has been deciding without a pause
}

// feed returns nil for a service that has no forecast.
func (c *core) feed(service string) *feed {
	f := c.feeds[service]
	if f == nil && c.memory.Forecasts[service] != nil {
		if c.feeds == nil {
			c.feeds = map[string]*feed{}
		}
		f = &feed{}
		c.feeds[service] = f
	}
	return f
}

// Sample tells the core a service's demand at a time, for its next decision. It ignores an unknown service,
// and a sample that is implausible or older than the last.
func (c *core) Sample(service string, sample api.DemandSample, at time.Time) {
	f := c.feed(service)
	if f == nil || !plausible(sample.Value) || !plausible(sample.Queue) || at.Before(f.heard) {
		return
	}
	settings := c.memory.Forecasts[service].Model.Settings
	if n := len(f.unlogged); n == 0 || !at.Before(f.unlogged[n-1].Until) {
		from := demand.Align(at, settings.Step).UTC()
		f.unlogged = append(f.unlogged[max(0, n+1-maxUnlogged):], event.DemandObserved{Service: service, From: from, Until: from.Add(settings.Step)})
	}
	summary := &f.unlogged[len(f.unlogged)-1]
	summary.Samples++
	summary.Value += (sample.Value - summary.Value) / float64(summary.Samples)
	f.surge.add(sample, at, settings)
	f.heard, f.trouble, f.settled = at, "", false
}

// finished returns the oldest step that has ended and that no copy has logged, or nil.
func (f *feed) finished(logged, now time.Time) *event.DemandObserved {
	f.unlogged = slices.DeleteFunc(f.unlogged, func(step event.DemandObserved) bool { return !step.Until.After(logged) })
	if len(f.unlogged) == 0 || f.unlogged[0].Until.After(now) {
		return nil
	}
	return new(f.unlogged[0])
}
