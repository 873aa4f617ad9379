package eventlog

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/synadia-io/orbit.go/jetstreamext"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
)

const (
	telemetryPrefix = "allottelemetry."
	// TelemetryRefresh is how often a node repeats figures that have not moved.
	TelemetryRefresh = time.Minute
	// TelemetryLife is how long they stand without being repeated. After that they are unknown.
	TelemetryLife     = 3 * TelemetryRefresh
	maxTelemetryNodes = 1 << 16
)

// The stream keeps each node's latest message, and drops one that was not refreshed: old figures become unknown.
var telemetryConfig = jetstream.StreamConfig{
	Name:              "ALLOT_TELEMETRY",
	Subjects:          []string{telemetryPrefix + "*"},
	MaxMsgsPerSubject: 1,
	MaxMsgs:           maxTelemetryNodes,
	MaxAge:            TelemetryLife,
	AllowDirect:       true,
	PersistMode:       jetstream.AsyncPersistMode,
}

// Telemetry is how a node's GPUs were used at a moment. Until the node's next message, they stay close to that.
type Telemetry struct {
	Node string    `json:"node"`
	Time time.Time `json:"time"`
	// GPUs are by UUID.
	GPUs map[string]api.GPUUsage `json:"gpus"`
	// Processes are by the UUID of their GPU.
	Processes map[string][]api.Process `json:"processes,omitempty"`
	// Attempts are in the order of their jobs. One of which nothing is known may be left out.
	Attempts []AttemptUsage `json:"attempts,omitempty"`
	// Observed is the inventory of a node that is only watched, and so is not in the log.
	Observed *event.Inventory `json:"observed,omitempty"`
}

// AttemptUsage is what is known of one attempt apart from the others on its GPUs. Nil is unknown, which is not zero.
type AttemptUsage struct {
	event.AttemptID
	// Utilization is the percentage of time in which its own kernels ran, on its GPU or MIG instance.
	// It and MemoryUsedMiB are given for an attempt that has one GPU or less.
	Utilization   *float64 `json:"utilization,omitempty"`
	MemoryUsedMiB *int     `json:"memory_used_mib,omitempty"`
	// Progress is the fraction of the job that is done, as it last reported, unrounded.
	Progress *float64 `json:"progress,omitempty"`
}

// Attempt is zero if the node said nothing of it.
func (t *Telemetry) Attempt(id event.AttemptID) AttemptUsage {
	for _, usage := range t.Attempts {
		if usage.AttemptID == id {
			return usage
		}
	}
	return AttemptUsage{}
}

// OnTelemetry calls heard for each message of any node, until stop is called.
func (l *Log) OnTelemetry(heard func(Telemetry)) (stop func(), err error) {
	subscription, err := l.Conn().Subscribe(telemetryPrefix+"*", func(message *nats.Msg) {
		var t Telemetry
		if json.Unmarshal(message.Data, &t) == nil && telemetryPrefix+t.Node == message.Subject {
			heard(t)
		}
	})
	return func() { _ = subscription.Unsubscribe() }, err
}

// TelemetryFeed sends those samples of one node that are news, so that an idle node sends one message a minute,
// and one that has no figures none.
type TelemetryFeed struct {
	log  *Log
	sent Telemetry
}

// NewTelemetryFeed returns a feed for use by one goroutine at a time.
func (l *Log) NewTelemetryFeed() *TelemetryFeed { return &TelemetryFeed{log: l} }

// Offer never waits for the server. What is lost on the way is made good by the next refresh.
func (f *TelemetryFeed) Offer(t Telemetry) {
	stale := t.Time.Sub(f.sent.Time) >= TelemetryRefresh && len(t.GPUs)+len(t.Attempts) > 0
	if !f.log.Conn().IsConnected() || !stale && !f.isNews(t) {
		return
	}
	if body, err := json.Marshal(t); err == nil && f.log.Conn().Publish(telemetryPrefix+t.Node, body) == nil {
		f.sent = t
	}
}

func (f *TelemetryFeed) isNews(t Telemetry) bool {
	return !maps.EqualFunc(t.GPUs, f.sent.GPUs, alike) || !slices.EqualFunc(t.Attempts, f.sent.Attempts, attemptsAlike) ||
		!maps.EqualFunc(t.Processes, f.sent.Processes, sameProcesses)
}

func sameProcesses(a, b []api.Process) bool {
	return slices.EqualFunc(a, b, func(a, b api.Process) bool { return a.ID == b.ID && a.Job == b.Job })
}

func attemptsAlike(a, b AttemptUsage) bool {
	return a.AttemptID == b.AttemptID && within(a.Utilization, b.Utilization, 0) && within(a.MemoryUsedMiB, b.MemoryUsedMiB, 64) &&
		within(a.Progress, b.Progress, 0)
}

// alike allows for jitter. Any change of utilization counts, so that no sign of life is missed.
func alike(a, b api.GPUUsage) bool {
	return within(a.Utilization, b.Utilization, 0) && within(a.MemoryUsedMiB, b.MemoryUsedMiB, 64) && within(a.PowerWatts, b.PowerWatts, 20) &&
		within(a.MemoryUtilization, b.MemoryUtilization, 2) && within(a.PowerLimitWatts, b.PowerLimitWatts, 0)
}

func within[N int | float64](a, b *N, margin N) bool {
	if a == nil || b == nil {
		return a == b
	}
	return max(*a-*b, *b-*a) <= margin
}

// LatestTelemetry has the nodes that have sent any lately, by name.
func (l *Log) LatestTelemetry(ctx context.Context) (map[string]Telemetry, error) {
	messages, err := jetstreamext.GetBatch(ctx, l.js, telemetryConfig.Name, maxTelemetryNodes)
	if err != nil {
		return nil, err
	}
	latest := map[string]Telemetry{}
	for message, err := range messages {
		if errors.Is(err, jetstreamext.ErrNoMessages) {
			break
		}
		if err != nil {
			return nil, err
		}
		var t Telemetry
		if json.Unmarshal(message.Data, &t) == nil {
			latest[t.Node] = t
		}
	}
	return latest, nil
}
