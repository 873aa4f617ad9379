package rpc

import (
	"context"

	"github.com/nats-io/nats.go"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/wire/tracing"
)

// submit is [Request] inside a span of the program's global provider, whose context the message carries. Without a
// provider it carries the caller's, or none.
func (c *Conn) submit(ctx context.Context, message *nats.Msg) (api.Outcome, error) {
	ctx, span := otel.Tracer("github.com/allotproject/allot/pkg/client").Start(ctx, "submit", trace.WithSpanKind(trace.SpanKindProducer))
	defer span.End()
	for name, value := range tracing.Headers(span) {
		message.Header.Set(name, value)
	}
	outcome, err := c.request(ctx, message)
	if err != nil {
		span.SetStatus(codes.Error, err.Error())
	} else {
		span.SetAttributes(tracing.Job.Int64(int64(outcome.Job)))
	}
	return outcome, err
}
