package event

import "github.com/allotproject/allot/pkg/api"

// Trace is a W3C trace context. It travels in a message's headers, never in its body, and decides nothing.
type Trace struct {
	Parent string
	State  string `json:",omitempty"`
	// Starts is set instead for an allocation, which may start jobs of several traces. It has the parent of each.
	Starts map[api.JobID]string `json:",omitempty"`
}

// Start is the parent for a job that an allocation starts, or nothing. The trace may be nil.
func (t *Trace) Start(job api.JobID) string {
	if t == nil {
		return ""
	}
	return t.Starts[job]
}
