package forecaster

import (
	"fmt"
	"slices"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/runner"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/pkg/text/instant"
	"github.com/allotproject/allot/services/forecaster/demand"
)

const (
	// headroom is added to a surge, so that a rising one needs few curves.
	headroom = 1.15
	// A source is dead after this many steps of silence.
	deadAfter = 3
)

// review is one look at one service.
type review struct {
	*forecast
	feed       *feed
	service    *state.Service
	standing   demand.Curve
	now        time.Time
	step, next time.Time // when this step and the next begin
}

// decideDemand logs a finished step, or else writes a curve if one is called for.
func (c *core) decideDemand(d *runner.Decision, s *state.State, v *state.Service, feed *feed, now time.Time) {
	if feed.settled && !d.Due(feed.wake, now) {
		return
	}
	f := c.memory.Forecasts[v.Name]
	step := demand.Align(now, f.Model.Step)
	r := review{forecast: f, feed: feed, service: v, standing: v.Curve, now: now, step: step, next: step.Add(f.Model.Step)}
	if paused := now.Sub(feed.wake) > f.Model.Step; paused {
		feed.listening = now
	}
	feed.wake, feed.settled = r.next, false
	d.WakeBy(feed.wake)
	if summary := feed.finished(f.Model.Latest().Until, now); summary != nil {
		d.Add(summary)
	} else if curve := r.redraw(r.urgent(s), r.alert(c.deaf)); curve != nil {
		d.Add(curve)
	} else {
		feed.reviewed, feed.settled = step, true
	}
}

// redraw returns nil if the standing curve will do.
func (r review) redraw(urgent int, alert string) *event.ServiceForecast {
	pressing := urgent > r.standing.At(r.now) || alert != r.service.Alert
	if done := r.feed.reviewed.Equal(r.step) || !r.Drawn.Before(r.step); done && !pressing {
		return nil
	}
	curve := r.draw(urgent, alert != "")
	if !pressing && !r.differs(curve) {
		return nil
	}
	seen := r.Model.Latest().Value
	if recent := r.feed.surge.recent; len(recent) > 0 && !r.feed.heard.Before(r.step) {
		seen = recent[len(recent)-1].value
	}
	return &event.ServiceForecast{Service: r.service.Name, Curve: append([]api.Level{}, curve...), Demand: seen, Alert: alert}
}

// urgent is the replicas that the raw samples call for now.
func (r review) urgent(s *state.State) int {
	standing := r.standing.At(r.now)
	replicas := min(standing, r.feed.surge.high(r.now, r.Model.Settings))
	if load := r.feed.surge.load(r.now, r.Model.Step); r.Model.Serve(load) > standing {
		replicas = r.Model.Serve(load * headroom)
	}
	if r.feed.surge.backlog(r.now, r.Model.Step) {
		// Counting from the replicas that serve asks for no more while the last lot is still warming up.
		ready := len(s.Endpoints(r.service.Name).Endpoints)
		replicas = max(replicas, ready+max(1, ready/4))
	}
	return replicas
}

// alert counts silence only while this copy could have heard, but takes no alert back without news.
func (r review) alert(deaf time.Time) string {
	heard, patience := instant.Latest(r.Heard, r.feed.heard), deadAfter*r.Model.Step
	switch {
	case r.now.Sub(heard) < patience || r.service.Reserve == api.ReservePeak:
		return ""
	case r.service.Alert != "" || r.now.Sub(instant.Latest(r.feed.listening, deaf)) < patience:
		return r.service.Alert
	}
	cause := r.feed.trouble
	if cause == "" && r.service.Demand.Source == api.FromNATS {
		cause = "nothing was published to " + api.DemandSubject(r.service.Name)
	}
	if cause != "" {
		cause = fmt.Sprintf(": %.200s", cause)
	}
	return fmt.Sprintf("no demand measured since %s, so capacity is held%s", heard.UTC().Format(time.RFC3339), cause)
}

// draw is the model's curve, corrected for what the model does not know: surges, and what replicas have been started.
func (r review) draw(urgent int, dead bool) demand.Curve {
	curve, standing := r.Model.Curve(r.now), r.standing.At(r.now)
	if len(curve) == 0 {
		if urgent == 0 && r.feed.heard.IsZero() && len(r.Rises) == 0 {
			return nil
		}
		curve = demand.Curve{{From: r.now, Replicas: max(standing, urgent)}}
	}
	present := max(curve.At(r.now), urgent)
	if noNews := r.Model.Latest().Until.Before(r.step); noNews {
		present = max(present, standing)
	}
	for _, rise := range r.held(r.standing, r.now, r.now.Add(r.service.Warming())) {
		curve = curve.Raise(rise.From, rise.From.Add(r.Model.Hold()), rise.Replicas)
	}
	curve = curve.Raise(r.now, r.firm(), max(present, curve.At(r.now)))
	if dead {
		return curve.WithoutFalls()
	}
	restart := min(2*r.service.Warming()+r.service.Drain.Std(), r.Model.Day/8)
	return curve.WithoutDips(standing, max(r.Model.Hold(), restart))
}

// firm is how long the present level is kept: past the next review, so that replicas only ever stop on fresh figures.
func (r review) firm() time.Time { return r.next.Add(r.Model.Step / 2) }

// differs reports whether a curve is worth a new plan. Any change is, if the solver will soon act on it.
func (r review) differs(curve demand.Curve) bool {
	if len(curve) == 0 || len(r.standing) == 0 {
		return len(curve) != len(r.standing)
	}
	soon := r.firm().Add(r.service.Warming())
	old := r.now.Sub(r.standing[0].From) >= r.Model.Day/8
	for _, level := range slices.Concat(curve, r.standing) {
		at := instant.Latest(level.From, r.now)
		was, is := r.standing.At(at), curve.At(at)
		large := max(was, is)-min(was, is) > max(1, was/5)
		if large || was != is && (old || at.Before(soon)) {
			return true
		}
	}
	return false
}
