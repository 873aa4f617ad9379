package api

import (
	"cmp"
	"slices"
	"time"
)

// Flag is something that reclamation has noticed about a running job.
type Flag struct {
	Kind  FlagKind  `json:"kind"`
	Since time.Time `json:"since"`
	Text  string    `json:"text"`
	// IdleGPUs is how many of its GPUs an underused job leaves idle.
	IdleGPUs int `json:"idle_gpus,omitempty"`
	// StopAt is when an idle job is stopped, unless it wakes or is extended.
	StopAt time.Time `json:"stop_at,omitzero"`
}

// FlagKind says what is amiss with a job.
type FlagKind string

// The kinds of flag. Only the first leads to a stop.
const (
	FlagIdle      FlagKind = "idle"      // it uses none of its GPUs
	FlagUnderused FlagKind = "underused" // it uses only some of them
	FlagHung      FlagKind = "hung"      // they are busy, but draw little power, and it reports no progress
)

// Extend puts off a job's stop for idleness.
type Extend struct {
	Job JobID `json:"job"`
	// By defaults to two hours, or to what is left of the job's limit.
	By Duration `json:"by,omitempty"`
}

// Cordon closes a node, or one of its GPUs, to new work, or opens it again.
type Cordon struct {
	Action CordonAction `json:"action"`
	Node   string       `json:"node"`
	// GPU is a UUID, or an index among the node's GPUs. Without it the whole node is meant.
	GPU string `json:"gpu,omitempty"`
	// After is how long a drain lets running work go on.
	After  Duration `json:"after,omitempty"`
	Reason string   `json:"reason,omitempty"`
}

// CordonAction is what a [Cordon] does.
type CordonAction string

// The actions.
const (
	ActionCordon   CordonAction = "cordon"
	ActionDrain    CordonAction = "drain" // cordon, and requeue the running work
	ActionUncordon CordonAction = "uncordon"
	ActionRetire   CordonAction = "retire" // stop counting on a lost node, until its agent starts again
)

// Closure keeps new work off a node, or off one of its GPUs.
type Closure struct {
	// GPU is a UUID. Without it the whole node is closed.
	GPU    string    `json:"gpu,omitempty"`
	Since  time.Time `json:"since"`
	Reason string    `json:"reason,omitempty"`
	// By is the administrator who asked for it. It is empty for a node that was cordoned for failing jobs.
	By string `json:"by,omitempty"`
	// DrainAt is when running work gets its notice. Zero lets it finish.
	DrainAt time.Time `json:"drain_at,omitzero"`
	// Window is set if it lasts for a maintenance window.
	Window WindowID `json:"window,omitempty"`
}

// WindowID numbers the maintenance windows from 1.
type WindowID int64

// Window is a time in which some nodes run nothing.
type Window struct {
	// ID is given by the cluster.
	ID WindowID `json:"id,omitempty"`
	// Nodes is left out where the window is listed under a [Node].
	Nodes  []string  `json:"nodes,omitempty"`
	From   time.Time `json:"from,omitzero"`
	Until  time.Time `json:"until,omitzero"`
	Reason string    `json:"reason,omitempty"`
}

// WindowsOf gathers the nodes' windows, each with its nodes, by their start.
func WindowsOf(nodes []Node) []Window {
	windows := []Window{}
	for _, node := range nodes {
		for _, w := range node.Windows {
			i := slices.IndexFunc(windows, func(known Window) bool { return known.ID == w.ID })
			if i < 0 {
				i, windows = len(windows), append(windows, w)
			}
			windows[i].Nodes = append(windows[i].Nodes, node.Name)
		}
	}
	slices.SortFunc(windows, func(a, b Window) int { return cmp.Or(a.From.Compare(b.From), cmp.Compare(a.ID, b.ID)) })
	return windows
}

// Maintenance asks for one of two things: a new window, or the end of one that is open or to come.
type Maintenance struct {
	Schedule *Window  `json:"schedule,omitempty"`
	Cancel   WindowID `json:"cancel,omitempty"`
}
