package reclamation_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/lab/sim"
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/text/document"
	"github.com/allotproject/allot/pkg/wire/op"
)

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// Figures of a GPU with a limit of 700 W.
var (
	unknown  = api.GPUUsage{}
	idle     = api.GPUUsage{Utilization: new(4), PowerWatts: new(70), PowerLimitWatts: new(700)}
	working  = api.GPUUsage{Utilization: new(100), PowerWatts: new(600), PowerLimitWatts: new(700)}
	light    = api.GPUUsage{Utilization: new(5), PowerWatts: new(90), PowerLimitWatts: new(700)}
	spinning = api.GPUUsage{Utilization: new(100), PowerWatts: new(110), PowerLimitWatts: new(700)}
)

// bench is a simulated cluster whose telemetry the test writes.
type bench struct {
	*sim.Cluster
	t *testing.T
	// own is what the nodes say of single attempts.
	own  func() []eventlog.AttemptUsage
	told []string
}

func newBench(t *testing.T, file string) *bench {
	config, err := document.Parse[cluster.Config]("cluster", []byte(file))
	require.NoError(t, err)
	b := &bench{t: t, own: func() []eventlog.AttemptUsage { return nil }}
	b.Cluster, err = sim.New(config, epoch)
	require.NoError(t, err)
	b.OnEvent = b.note
	return b
}

func (b *bench) note(e event.Event) {
	var text string
	switch e := e.(type) {
	case *event.AttemptFlagged:
		text = fmt.Sprintf("job %d %s", e.Job, e.Kind)
	case *event.AttemptCleared:
		text = fmt.Sprintf("job %d not %s", e.Job, e.Kind)
	case *event.AttemptReclaimed:
		text = fmt.Sprintf("job %d stopped", e.Job)
	case *event.NodeSuspected:
		text = e.Node + " cordoned"
	default:
		return
	}
	b.told = append(b.told, fmt.Sprint(api.Duration(b.Now().Sub(epoch)), " ", text))
}

// expect wants exactly these decisions since it was last called.
func (b *bench) expect(decisions ...string) {
	b.t.Helper()
	require.Equal(b.t, decisions, b.told)
	b.told = nil
}

// start submits a job that runs until it is stopped.
func (b *bench) start(spec api.JobSpec) api.JobID {
	id, err := b.Submit(cluster.Admin, spec, sim.Program{Work: cluster.MaxDuration.Std()})
	require.NoError(b.t, err)
	require.NoError(b.t, b.Settle())
	return id
}

// show has the nodes report once a minute for a time. The figures go to the cluster's GPUs in order, the last to all the rest.
func (b *bench) show(length time.Duration, figures ...api.GPUUsage) {
	for end := b.Now().Add(length); b.Now().Before(end); b.pass(min(eventlog.TelemetryRefresh, end.Sub(b.Now()))) {
		next := 0
		for _, node := range b.State().Nodes {
			t := eventlog.Telemetry{Node: node.Name, GPUs: map[string]api.GPUUsage{}, Attempts: b.own()}
			for _, device := range node.Devices {
				t.GPUs[device.UUID], next = figures[next], min(next+1, len(figures)-1)
			}
			b.Show(t)
		}
	}
}

// pass lets time go by without telemetry.
func (b *bench) pass(length time.Duration) { require.NoError(b.t, b.RunUntil(b.Now().Add(length))) }

func (b *bench) extend(id api.JobID, by time.Duration) error {
	_, err := sim.Request(b.Cluster, cluster.Admin, op.Extend, api.Extend{Job: id, By: api.Duration(by)})
	return err
}
