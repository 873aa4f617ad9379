package api

// NodeState says whether a node takes work.
type NodeState string

// The states of a node.
const (
	NodeReady       NodeState = "ready"
	NodeLeft        NodeState = "left"        // its agent stopped its jobs and shut down
	NodeUnreachable NodeState = "unreachable" // it is silent, and gets no new work
	NodeLost        NodeState = "lost"        // it has been silent for so long that its jobs were requeued
)

// Node is a machine with an agent.
type Node struct {
	Name      string    `json:"name"`
	State     NodeState `json:"state"`
	Address   string    `json:"address"`
	Fabric    string    `json:"fabric,omitempty"`
	Simulated bool      `json:"simulated"`
	GPUs      []GPU     `json:"gpus"`
}

// GPU is one device, and what holds it.
type GPU struct {
	UUID      string  `json:"uuid"`
	Model     string  `json:"model"`
	MemoryMiB int     `json:"memory_mib"`
	Jobs      []JobID `json:"jobs,omitempty"`
	// Cordoned is why it takes no work.
	Cordoned string `json:"cordoned,omitempty"`
}
