package event

import "github.com/allotproject/allot/pkg/api"

// NodeJudged changes a node's state by its heartbeats. An unreachable node gets no new work. A lost one also
// loses its attempts, and its GPUs stay held until its agent is back and has stopped them.
type NodeJudged struct {
	Header
	Node  string        `json:"node"`
	State api.NodeState `json:"state"`
}

// GPUsCordoned gives up on an attempt that will not die on a node. Its GPUs are withheld until it does.
type GPUsCordoned struct {
	Header
	AttemptID
	Node   string   `json:"node"`
	GPUs   []string `json:"gpus"`
	Reason string   `json:"reason"`
}
