package eventlog

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
)

const (
	parentHeader = "traceparent"
	stateHeader  = "tracestate"
	// startHeader has a value "JOB TRACEPARENT" for each job that an allocation starts.
	startHeader = "allot-traceparent"

	// JetStream refuses a message with 64 KiB of headers. What is over these bounds is left out.
	maxStarts     = 256
	maxStateBytes = 512
)

func writeTrace(header nats.Header, trace *event.Trace) {
	if trace == nil {
		return
	}
	if trace.Parent != "" {
		header.Set(parentHeader, trace.Parent)
	}
	if trace.State != "" && len(trace.State) <= maxStateBytes {
		header.Set(stateHeader, trace.State)
	}
	for job, parent := range trace.Starts {
		if len(header[startHeader]) < maxStarts {
			header.Add(startHeader, fmt.Sprintf("%d %s", job, parent))
		}
	}
}

// readTrace is nil if there is none. It takes the names in any case, as HTTP does and NATS does not.
func readTrace(header nats.Header) *event.Trace {
	var trace event.Trace
	for name, values := range header {
		switch {
		case len(values) == 0:
		case strings.EqualFold(name, parentHeader):
			trace.Parent = values[0]
		case strings.EqualFold(name, stateHeader):
			trace.State = strings.Join(values, ",")
		case name == startHeader:
			trace.Starts = readStarts(values)
		}
	}
	if trace.Parent == "" && trace.Starts == nil {
		return nil
	}
	return new(trace)
}

func readStarts(values []string) map[api.JobID]string {
	starts := make(map[api.JobID]string, len(values))
	for _, value := range values {
		id, parent, _ := strings.Cut(value, " ")
		if job, err := strconv.ParseInt(id, 10, 64); err == nil {
			starts[api.JobID(job)] = parent
		}
	}
	return starts
}
