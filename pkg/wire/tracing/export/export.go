// Package export sends a process's spans to a collector by OTLP, as the standard OTEL_* variables say.
package export

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"golang.org/x/time/rate"
)

// flushLimit is the longest that a collector can hold up a process's exit.
const flushLimit = 500 * time.Millisecond

// Start installs a global provider, if the variables ask for one. Tracing is never a reason to fail, so what goes wrong
// is told to warn, at most once a minute. Call flush before exiting.
func Start(service string, warn func(error)) (flush func()) {
	exporter, err := newExporter()
	if err != nil {
		warn(err)
	}
	if exporter == nil || err != nil {
		return func() {}
	}
	seldom := &rate.Sometimes{Interval: time.Minute}
	report := func(err error) { seldom.Do(func() { warn(err) }) }
	otel.SetErrorHandler(otel.ErrorHandlerFunc(report))
	// Of two values the later wins, so OTEL_SERVICE_NAME does.
	origin, err := resource.New(context.Background(), resource.WithAttributes(attribute.String("service.name", service)),
		resource.WithHost(), resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		warn(err)
	}
	provider := sdk.NewTracerProvider(sdk.WithBatcher(exporter), sdk.WithResource(origin))
	otel.SetTracerProvider(provider)
	return func() {
		ctx, cancel := context.WithTimeout(context.Background(), flushLimit)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			report(fmt.Errorf("the collector did not take the last spans within %s: %w", flushLimit, err))
		}
	}
}

// Tracer is nil unless [Start] has installed a provider.
func Tracer() trace.Tracer {
	if provider, started := otel.GetTracerProvider().(*sdk.TracerProvider); started {
		return provider.Tracer("github.com/allotproject/allot")
	}
	return nil
}

// newExporter returns nil if none is wanted.
func newExporter() (sdk.SpanExporter, error) {
	kind := os.Getenv("OTEL_TRACES_EXPORTER")
	variable, endpoint := setting("ENDPOINT")
	switch address, err := url.Parse(endpoint); {
	case strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true"), kind == "none", kind == "" && endpoint == "":
		return nil, nil
	case kind != "" && kind != "otlp":
		return nil, fmt.Errorf("OTEL_TRACES_EXPORTER: got %q; want otlp or none", kind)
	case endpoint != "" && (err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https"):
		// The exporters would fall back on their default address. The value is not quoted, since it may hold a password.
		return nil, fmt.Errorf("%s: want a URL like http://collector:4318", variable)
	}
	switch variable, protocol := setting("PROTOCOL"); cmp.Or(protocol, "http/protobuf") {
	case "http/protobuf":
		return otlptracehttp.New(context.Background())
	case "grpc":
		return otlptracegrpc.New(context.Background())
	default:
		return nil, fmt.Errorf("%s: got %q; want http/protobuf or grpc", variable, protocol)
	}
}

// setting prefers the variable for traces to that for all signals.
func setting(name string) (variable, value string) {
	if variable = "OTEL_EXPORTER_OTLP_TRACES_" + name; os.Getenv(variable) == "" {
		variable = "OTEL_EXPORTER_OTLP_" + name
	}
	return variable, strings.TrimSpace(os.Getenv(variable))
}
