package reclamation

import (
	"fmt"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/text/instant"
)

// deference is how long a copy that did not see all of a notice leaves the stop to one that may have.
const deference = time.Minute

// idleness stops a job only if it was seen to be idle from its warning to the end of the notice. After a gap in the
// figures, such as a restart of this service leaves, the warning stands and its notice is given again.
func (r *review) idleness() {
	since, allIdle := time.Time{}, true
	for _, g := range r.gauges {
		since, allIdle = instant.Latest(since, g.since), allIdle && g.use == idle
	}
	notice := r.rule.Notice.Std()
	switch flag := r.job.Attempt.Flag(api.FlagIdle); {
	case flag == nil:
		if allIdle && r.Due(instant.Latest(since.Add(r.rule.After.Std()), r.job.SparedUntil.Add(-notice)), r.now) {
			r.warnIdle(r.idleFor(since))
		}
	case r.count(func(g *gauge) bool { return g.busySince(flag.Since) }) > 0:
		r.clear(api.FlagIdle)
	case !allIdle:
		if r.Due(instant.Latest(flag.StopAt, r.opened).Add(eventlog.TelemetryLife), r.now) {
			r.clear(api.FlagIdle) // nobody can vouch for it
		}
	case since.After(flag.Since):
		if r.Due(flag.StopAt.Add(min(notice, deference)), r.now) {
			r.warnIdle("it is still idle, after a gap in its figures")
		}
	case r.Due(flag.StopAt, r.now):
		r.Add(&event.AttemptReclaimed{AttemptID: r.job.AttemptID(), Cause: event.Idle, Reason: "it was stopped as idle: " + r.idleFor(since)})
	}
}

func (r *review) warnIdle(finding string) {
	stop, remedy := r.now.Add(r.rule.Notice.Std()), fmt.Sprintf(`or you run "allot extend %d"`, r.job.ID)
	if r.job.Extended >= *r.rule.MaxExtension {
		remedy = "(it has no extension left)"
	}
	text := fmt.Sprintf("%s; it will be stopped at %s, unless it uses a GPU again %s", finding, stop.UTC().Format("2006-01-02 15:04:05 MST"), remedy)
	r.raise(api.Flag{Kind: api.FlagIdle, StopAt: stop, Text: text})
}

func (r *review) idleFor(since time.Time) string {
	what := "its GPUs were"
	if len(r.gauges) == 1 {
		what = "its GPU was"
	}
	return fmt.Sprintf("%s under %d%% for %s", what, r.rule.Threshold, api.Duration(r.now.Sub(since).Truncate(time.Second)))
}
