// Package tracing turns the trace contexts that messages carry into spans, and back. It needs only OpenTelemetry's API;
// package export sends the spans somewhere.
package tracing

import (
	"context"
	"net/http"
	"os"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/allotproject/allot/pkg/model/event"
)

// Job is the attribute by which to find a job's trace.
const Job attribute.Key = "allot.job"

// Attempt has the attributes that name one.
func Attempt(id event.AttemptID) trace.SpanStartOption {
	return trace.WithAttributes(Job.Int64(int64(id.Job)), attribute.Int("allot.attempt", id.Attempt))
}

// Under is the context for children of a span. If that is nil or malformed, a span started in it begins a trace.
func Under(parent *event.Trace) context.Context {
	if parent == nil {
		return context.Background()
	}
	return extract(context.Background(), parent.Parent, parent.State)
}

func extract(ctx context.Context, parent, state string) context.Context {
	return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": parent, "tracestate": state})
}

// Of is what a message carries for its readers' spans to be children of span.
func Of(span trace.Span) *event.Trace {
	headers := Headers(span)
	return &event.Trace{Parent: headers["traceparent"], State: headers["tracestate"]}
}

// Headers is the same for a request. It is empty for a span that is in no trace.
func Headers(span trace.Span) propagation.MapCarrier {
	headers := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(trace.ContextWithSpan(context.Background(), span), headers)
	return headers
}

// Variables pass a trace on to a program.
func Variables(t *event.Trace) []string {
	switch {
	case t == nil:
		return nil
	case t.State == "":
		return []string{"TRACEPARENT=" + t.Parent}
	}
	return []string{"TRACEPARENT=" + t.Parent, "TRACESTATE=" + t.State}
}

// Inherit continues the trace that this program was given by those [Variables], if any.
func Inherit(ctx context.Context) context.Context {
	return extract(ctx, os.Getenv("TRACEPARENT"), os.Getenv("TRACESTATE"))
}

// Handler continues the trace of a request that has a traceparent header.
func Handler(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w, r.WithContext(propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header))))
	})
}
