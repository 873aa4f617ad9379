package e2e

import (
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	otlp "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	common "go.opentelemetry.io/proto/otlp/common/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/allotproject/allot/test/rig"
)

type span struct{ trace, id, parent, service, name, job string }

// collector takes spans by both of OTLP's protocols.
type collector struct {
	otlp.UnimplementedTraceServiceServer
	t          *testing.T
	http, grpc string

	mu    sync.Mutex
	spans []span
}

func startCollector(t *testing.T) *collector {
	c := &collector{t: t}
	web := httptest.NewServer(c)
	t.Cleanup(web.Close)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server := grpc.NewServer()
	otlp.RegisterTraceServiceServer(server, c)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	c.http, c.grpc = web.URL, "http://"+listener.Addr().String()
	return c
}

func (c *collector) overHTTP(s shell) shell {
	return s.with("OTEL_EXPORTER_OTLP_ENDPOINT=" + c.http).with("OTEL_EXPORTER_OTLP_HEADERS=x-key=secret").with("OTEL_BSP_SCHEDULE_DELAY=50")
}

func (c *collector) overGRPC(s shell) shell {
	return s.with("OTEL_EXPORTER_OTLP_ENDPOINT=" + c.grpc).with("OTEL_EXPORTER_OTLP_PROTOCOL=grpc").with("OTEL_BSP_SCHEDULE_DELAY=50")
}

func (c *collector) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	var request otlp.ExportTraceServiceRequest
	if body, err := io.ReadAll(r.Body); err == nil && r.URL.Path == "/v1/traces" && r.Header.Get("x-key") == "secret" {
		assert.NoError(c.t, proto.Unmarshal(body, &request))
		_, _ = c.Export(r.Context(), &request)
	}
}

func (c *collector) Export(_ context.Context, request *otlp.ExportTraceServiceRequest) (*otlp.ExportTraceServiceResponse, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, process := range request.ResourceSpans {
		service := attributeOf(process.Resource.Attributes, "service.name").GetStringValue()
		for _, scope := range process.ScopeSpans {
			for _, s := range scope.Spans {
				job := strconv.FormatInt(attributeOf(s.Attributes, "allot.job").GetIntValue(), 10)
				c.spans = append(c.spans, span{hex.EncodeToString(s.TraceId), hex.EncodeToString(s.SpanId), hex.EncodeToString(s.ParentSpanId), service, s.Name, job})
			}
		}
	}
	return &otlp.ExportTraceServiceResponse{}, nil
}

func attributeOf(attributes []*common.KeyValue, key string) *common.AnyValue {
	for _, attribute := range attributes {
		if attribute.Key == key {
			return attribute.Value
		}
	}
	return nil
}

func (c *collector) matching(match func(span) bool) []span {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.spans), func(s span) bool { return !match(s) })
}

// await returns a job's first span of a name.
func (c *collector) await(job, name string) span {
	var found []span
	rig.Eventually(c.t, fmt.Sprintf("job %s has a span %q", job, name), func() bool {
		found = c.matching(func(s span) bool { return s.job == job && s.name == name })
		return len(found) > 0
	})
	return found[0]
}

// expect holds the whole of a job's trace to a list of "PARENT > NAME JOB". A parent that never arrives shows as its id.
func (c *collector) expect(job string, want ...string) {
	c.t.Helper()
	var spans []span
	trace := c.await(job, "admit").trace
	rig.Eventually(c.t, "the trace of job "+job+" is whole", func() bool {
		spans = c.matching(func(s span) bool { return s.trace == trace })
		return len(spans) >= len(want)
	})
	var got []string
	for _, s := range spans {
		if i := slices.IndexFunc(spans, func(parent span) bool { return parent.id == s.parent }); i >= 0 {
			s.parent = spans[i].name
		}
		got = append(got, fmt.Sprintf("%s > %s %s", s.parent, s.name, s.job))
	}
	assert.ElementsMatch(c.t, want, got)
}
