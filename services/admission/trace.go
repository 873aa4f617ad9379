package admission

import (
	"cmp"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/pkg/wire/op"
	"github.com/allotproject/allot/pkg/wire/tracing"
)

// Trace implements [runner.Tracer]. A submission that came without a trace begins one here.
func (c *core) Trace(tracer trace.Tracer, _ *state.State, events []event.Event, began time.Time) (spans []trace.Span) {
	for _, e := range events {
		answer := e.(event.Answerer).Answered()
		i, found := slices.BinarySearchFunc(c.pending, answer.Request, func(r eventlog.Request, seq uint64) int { return cmp.Compare(r.Seq, seq) })
		if !found || c.pending[i].Verb != op.Submit {
			continue
		}
		_, span := tracer.Start(tracing.Under(c.pending[i].Trace), "admit", trace.WithTimestamp(began), trace.WithSpanKind(trace.SpanKindConsumer),
			trace.WithAttributes(attribute.String("allot.user", answer.User)))
		describeAnswer(span, e)
		e.Head().Trace, spans = tracing.Of(span), append(spans, span)
	}
	return spans
}

func describeAnswer(span trace.Span, e event.Event) {
	switch e := e.(type) {
	case *event.JobAdmitted:
		span.SetAttributes(tracing.Job.Int64(int64(e.Job)), attribute.String("allot.team", e.Team),
			attribute.Float64("allot.gpus", e.Amount().GPUs()), attribute.Int("allot.tasks", max(1, e.Array.Count)))
	case *event.JobDuplicate:
		span.SetAttributes(tracing.Job.Int64(int64(e.Job)), attribute.Bool("allot.duplicate", true))
	case *event.JobRejected:
		span.SetStatus(codes.Error, e.Reason)
	case *event.RequestRejected:
		span.SetStatus(codes.Error, e.Reason)
	}
}
