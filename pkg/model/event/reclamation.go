package event

import (
	"time"

	"github.com/allotproject/allot/pkg/api"
)

// NodeJudged changes a node's state by its heartbeats. An unreachable node gets no new work. A lost one also
// loses its attempts, and its GPUs stay held until its agent is back and has stopped them.
type NodeJudged struct {
	Header
	Node  string        `json:"node"`
	State api.NodeState `json:"state"`
	// SilentSince is when a node that is lost was last heard.
	SilentSince time.Time `json:"silent_since,omitzero"`
}

// GPUsCordoned gives up on an attempt that will not die on a node. Its GPUs are withheld until it does.
type GPUsCordoned struct {
	Header
	AttemptID
	Node   string   `json:"node"`
	GPUs   []string `json:"gpus"`
	Reason string   `json:"reason"`
}

// NodeSuspected cordons a node on which job after job fails, until an administrator uncordons it.
type NodeSuspected struct {
	Header
	Node   string `json:"node"`
	Reason string `json:"reason"`
}

// AttemptFlagged warns an attempt's owner.
type AttemptFlagged struct {
	Header
	AttemptID
	api.Flag
}

// AttemptCleared takes a flag back.
type AttemptCleared struct {
	Header
	AttemptID
	Kind api.FlagKind `json:"kind"`
}

// AttemptReclaimed chooses an attempt to end: for a Fault of its GPU, or as Idle or Drained.
type AttemptReclaimed struct {
	Header
	AttemptID
	Cause  Cause  `json:"cause"`
	Reason string `json:"reason"`
}

// MaintenanceBegan closes a window's nodes.
type MaintenanceBegan struct {
	Header
	Window api.WindowID `json:"window"`
}

// MaintenanceEnded opens them again.
type MaintenanceEnded struct {
	Header
	Window api.WindowID `json:"window"`
}
