package agent

import (
	"cmp"
	"os"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/wire/tracing"
	"github.com/allotproject/allot/services/agent/supervisor"
)

// launchMark has the traceparent of the launch, for whichever agent sees the exit. Its time is when the run began.
const launchMark = "launch-trace"

// traceSoFar is the latest span of the attempt that this agent knows, or nil if the job is not traced. An agent that
// missed the allocation which started the attempt goes on from the job's admission.
func (t *attempt) traceSoFar() *event.Trace {
	if t.job == nil || t.job.Trace == nil {
		return nil
	}
	return &event.Trace{Parent: cmp.Or(t.traceparent, t.job.Trace.Parent), State: t.job.Trace.State}
}

func (t *attempt) span(name string, parent *event.Trace, options ...trace.SpanStartOption) trace.Span {
	options = append(options, tracing.Attempt(t.id()),
		trace.WithAttributes(attribute.String("allot.node", t.agent.Name), attribute.Int("allot.rank", t.assignment.Gang.Rank)))
	_, span := t.agent.Tracer.Start(tracing.Under(parent), name, options...)
	return span
}

// startTraced is [attempt.start] inside a span. That is the parent of the job's own spans, since the span of the run
// is not exported until it ends, perhaps days later.
func (t *attempt) startTraced(h *hold) (*supervisor.Conn, error) {
	parent := t.traceSoFar()
	if parent == nil || t.agent.Tracer == nil {
		return t.start(h)
	}
	span := t.span("launch", parent, trace.WithAttributes(attribute.StringSlice("allot.gpu_uuids", t.assignment.GPUs)))
	defer span.End()
	t.traceparent = tracing.Of(span).Parent
	conn, err := t.start(h)
	if err != nil {
		span.SetStatus(codes.Error, err.Error())
	}
	_ = os.WriteFile(t.folder.Path(launchMark), []byte(t.traceparent), 0o600) // or the run hangs higher in the trace
	return conn, err
}

// traceExit records the whole run.
func (t *attempt) traceExit(exit event.Exit) {
	parent := t.traceSoFar()
	if parent == nil || t.agent.Tracer == nil {
		return
	}
	began, mark := exit.At, t.folder.Path(launchMark)
	if info, err := os.Stat(mark); err == nil && info.ModTime().Before(began) {
		began = info.ModTime()
	}
	if launch, err := os.ReadFile(mark); err == nil && len(launch) > 0 {
		parent.Parent = string(launch)
	}
	span := t.span("run", parent, trace.WithTimestamp(began),
		trace.WithAttributes(attribute.Int("process.exit.code", exit.Code), attribute.Bool("allot.stopped", exit.Stopped)))
	if cause := exit.Cause(); cause == event.Failure || cause == event.Fault {
		span.SetStatus(codes.Error, cmp.Or(exit.Detail, string(cause)))
	}
	span.End(trace.WithTimestamp(exit.At))
}
