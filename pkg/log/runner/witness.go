package runner

import (
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
)

// Witness is a core that keeps metrics. The simulator never calls it.
type Witness interface {
	// Witness sees each event before the core's fold and the state do. An event is own in the one process that appended
	// it, so counting only those counts neither a replay nor the work of another copy.
	Witness(s *state.State, e event.Event, own bool)
}

// Tracer is a core whose decisions are steps in jobs' traces. It is called only where spans are exported.
type Tracer interface {
	// Trace starts spans for a decision that was begun at a time, and puts their contexts in the events' headers.
	// The runner ends them once the events are stored. If they are not, the spans are never exported.
	Trace(tracer trace.Tracer, s *state.State, events []event.Event, began time.Time) []trace.Span
}

// proposal is this copy's latest decision. Its events may come back from the log before the append is confirmed, or
// without that, so they are known by their stamp.
type proposal struct {
	stamp time.Time
	spans []trace.Span
}

func (r *Runner) propose(s *state.State, events []event.Event, now time.Time) {
	if len(events) == 0 {
		return
	}
	for _, e := range events {
		event.Stamp(e, r.writer, now)
	}
	r.proposal = proposal{stamp: now}
	if core, traces := r.core.(Tracer); traces && r.Tracer != nil {
		r.proposal.spans = core.Trace(r.Tracer, s, events, now)
	}
}

func (r *Runner) witness(s *state.State, e event.Event) {
	head := e.Head()
	own := head.Writer == r.writer && !r.proposal.stamp.IsZero() && head.Time.Equal(r.proposal.stamp)
	if core, counts := r.core.(Witness); counts {
		core.Witness(s, e, own)
	}
	if !own {
		return
	}
	r.Logger.Debug("stored", "event", head.Type, "seq", head.Seq)
	for _, span := range r.proposal.spans {
		span.End()
	}
	r.proposal.spans = nil
}
