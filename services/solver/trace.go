package solver

import (
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/pkg/wire/tracing"
)

// Trace implements [runner.Tracer]. Each attempt gets one span for its time in the queue, however many nodes it has.
func (*live) Trace(tracer trace.Tracer, s *state.State, events []event.Event, began time.Time) (spans []trace.Span) {
	parents := map[api.JobID]string{}
	for _, e := range events {
		allocation, ok := e.(*event.Allocation)
		if !ok {
			continue
		}
		for _, a := range allocation.Assignments {
			job := s.Starting(a)
			if job == nil || job.Trace == nil {
				continue
			}
			if parents[job.ID] == "" {
				span := scheduling(tracer, job, a, began)
				spans, parents[job.ID] = append(spans, span), tracing.Of(span).Parent
			}
			if allocation.Trace == nil {
				allocation.Trace = &event.Trace{Starts: map[api.JobID]string{}}
			}
			allocation.Trace.Starts[job.ID] = parents[job.ID]
		}
	}
	return spans
}

func scheduling(tracer trace.Tracer, job *state.Job, a api.Assignment, began time.Time) trace.Span {
	queued := job.Queued
	if queued.After(began) { // by another service's clock
		queued = began
	}
	_, span := tracer.Start(tracing.Under(job.Trace), "schedule", trace.WithTimestamp(queued), tracing.Attempt(event.Assigned(a)),
		trace.WithAttributes(attribute.Int("allot.nodes", max(1, a.Gang.Size))))
	if job.WaitReason != "" {
		span.SetAttributes(attribute.String("allot.wait_reason", string(job.WaitReason)))
	}
	span.AddEvent("round began", trace.WithTimestamp(began))
	return span
}
