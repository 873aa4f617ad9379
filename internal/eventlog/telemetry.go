package eventlog

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/synadia-io/orbit.go/jetstreamext"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/pkg/api"
)

const (
	telemetryPrefix = "allottelemetry."
	// telemetryRefresh is how often a node repeats figures that have not moved.
	telemetryRefresh  = time.Minute
	maxTelemetryNodes = 1 << 16
)

// The stream keeps each node's latest message, and drops one that was not refreshed: old figures become unknown.
var telemetryConfig = jetstream.StreamConfig{
	Name:              "ALLOT_TELEMETRY",
	Subjects:          []string{telemetryPrefix + "*"},
	MaxMsgsPerSubject: 1,
	MaxMsgs:           maxTelemetryNodes,
	MaxAge:            3 * telemetryRefresh,
	AllowDirect:       true,
	PersistMode:       jetstream.AsyncPersistMode,
}

// Telemetry is how a node's GPUs were used at a moment. Until the node's next message, they stay close to that.
type Telemetry struct {
	Node string    `json:"node"`
	Time time.Time `json:"time"`
	// GPUs are by UUID.
	GPUs map[string]api.GPUUsage `json:"gpus"`
	// Observed is the inventory of a node that is only watched, and so is not in the log.
	Observed *event.Inventory `json:"observed,omitempty"`
}

// TelemetryFeed sends those samples of one node that are news, so that an idle node sends one message a minute.
type TelemetryFeed struct {
	log  *Log
	sent Telemetry
}

// NewTelemetryFeed returns a feed for use by one goroutine at a time.
func (l *Log) NewTelemetryFeed() *TelemetryFeed { return &TelemetryFeed{log: l} }

// Offer never waits for the server. What is lost on the way is made good by the next refresh.
func (f *TelemetryFeed) Offer(t Telemetry) {
	stale := t.Time.Sub(f.sent.Time) >= telemetryRefresh
	if !f.log.Conn().IsConnected() || !stale && maps.EqualFunc(t.GPUs, f.sent.GPUs, alike) {
		return
	}
	if body, err := json.Marshal(t); err == nil && f.log.Conn().Publish(telemetryPrefix+t.Node, body) == nil {
		f.sent = t
	}
}

// alike allows for jitter. Any change of utilization counts, so that no sign of life is missed.
func alike(a, b api.GPUUsage) bool {
	return within(a.Utilization, b.Utilization, 0) && within(a.MemoryUsedMiB, b.MemoryUsedMiB, 64) && within(a.PowerWatts, b.PowerWatts, 20)
}

func within(a, b *int, margin int) bool {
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
