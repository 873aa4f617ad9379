package e2e

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/test/rig"
)

// message has the published fields of events and allocations. It shares no type with allot, as a stranger's would not.
type message struct {
	Type, Name, Key, Reason, State, Node, Cause string
	Job, Attempt                                int
	Assignments                                 []struct {
		Job, Attempt int
		GPUs         []string
	}
}

// listener is a plain NATS client that records all that the cluster publishes, and holds it to the schemas.
type listener struct {
	*nats.Conn
	t *testing.T

	mu       sync.Mutex
	messages []message
}

func listen(t *testing.T, url string, options ...nats.Option) *listener {
	conn, err := nats.Connect(url, options...)
	require.NoError(t, err)
	l := &listener{Conn: conn, t: t}
	schemas := jsonschema.NewCompiler()
	_, err = conn.Subscribe("allot.>", func(raw *nats.Msg) {
		if !strings.HasPrefix(raw.Subject, "allot.events.") && !strings.HasPrefix(raw.Subject, "allot.allocations.") {
			return
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.t == nil {
			return
		}
		var m message
		assert.NoError(t, json.Unmarshal(raw.Data, &m))
		l.messages = append(l.messages, m)
		if schema, err := schemas.Compile("../../schemas/events/" + m.Type + ".json"); assert.NoError(t, err) {
			value, _ := jsonschema.UnmarshalJSON(bytes.NewReader(raw.Data))
			assert.NoError(t, schema.Validate(value), "%s", raw.Data)
		}
	})
	require.NoError(t, err)
	require.NoError(t, conn.Flush())
	t.Cleanup(func() {
		conn.Close()
		l.mu.Lock()
		defer l.mu.Unlock()
		l.t = nil
	})
	return l
}

func (l *listener) seen(eventType string) []message {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(l.messages), func(m message) bool { return m.Type != eventType })
}

func (l *listener) await(eventType string, count int) []message {
	l.t.Helper()
	rig.Eventually(l.t, "enough of "+eventType+" arrive", func() bool { return len(l.seen(eventType)) >= count })
	return l.seen(eventType)
}

// submit returns once JetStream has acknowledged the job.
func (l *listener) submit(body string) {
	l.t.Helper()
	ack, err := l.Request("allot.jobs.admin.submit", []byte(body), rig.Patience)
	require.NoError(l.t, err)
	require.Contains(l.t, string(ack.Data), `"seq"`)
}

// checkNoGPUHeldTwice replays the allocations, and returns how many GPUs each job had.
func (l *listener) checkNoGPUHeldTwice() map[int]int {
	type share struct {
		job  int
		node string
	}
	shares := map[share]int{}
	for _, allocation := range l.seen("allocation") {
		holders := map[string]int{}
		for _, a := range allocation.Assignments {
			shares[share{a.Job, allocation.Node}] = len(a.GPUs)
			for _, gpu := range a.GPUs {
				assert.NotContains(l.t, holders, gpu, "job %d on %s", a.Job, allocation.Node)
				holders[gpu] = a.Job
			}
		}
	}
	total := map[int]int{}
	for s, gpus := range shares {
		total[s.job] += gpus
	}
	return total
}
