// Package forensics tests the reports and right-sizing on simulated clusters, in which causes are planted.
package forensics

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/lab/sim"
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/services/chargeback"
)

var epoch = time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)

type world struct {
	*sim.Cluster
	t *testing.T
}

// newWorld has the books as its chargeback service.
func newWorld(t *testing.T, config cluster.Config) (*world, *chargeback.Books) {
	books, err := chargeback.Open(t.TempDir())
	require.NoError(t, err)
	t.Cleanup(books.Close)
	c, err := sim.New(config, epoch)
	require.NoError(t, err)
	c.Attach(event.Chargeback, books)
	return &world{c, t}, books
}

func nodes(count int) []cluster.Node { return []cluster.Node{{Name: "n", Count: &count, GPUs: 8}} }

func gpus(n float64) *float64 { return &n }

func (w *world) submit(spec api.JobSpec, work time.Duration) api.JobID {
	w.t.Helper()
	id, err := w.Submit(cluster.Admin, spec, sim.Program{Work: work})
	require.NoError(w.t, err)
	return id
}

func (w *world) pass(d time.Duration) {
	w.t.Helper()
	require.NoError(w.t, w.RunUntil(w.Now().Add(d)))
	require.NoError(w.t, w.Settle())
}

func ask[T any](w *world, report func(*state.State, time.Time, string, api.ReportRequest) (T, error), request api.ReportRequest) T {
	w.t.Helper()
	result, err := report(w.State(), w.Now(), cluster.Admin, request)
	require.NoError(w.t, err)
	return result
}

const span = 15 * time.Minute

// habit fills in what an agent would measure of a job on a node in its nth span.
type habit func(n int, e *event.AttemptMeasured)

// run has a job work for so many spans, and a moment more.
func (w *world) run(spec api.JobSpec, spans int, behave habit) api.JobID {
	w.t.Helper()
	id := w.submit(spec, time.Duration(spans)*span+time.Second)
	for n := range spans {
		w.pass(span)
		job := w.State().Running.Find(id)
		for _, member := range job.Attempt.Members {
			e := &event.AttemptMeasured{OnNode: event.OnNode{Node: member.Node}, AttemptID: job.AttemptID(), From: w.Now().Add(-span), To: w.Now()}
			e.GPUs, e.MilliCPUs, e.LinkBytesPerSecond = make([]event.GPUMeasured, member.GPUs), 16_000, 1.25e9
			behave(n, e)
			w.Report(member.Node, e)
		}
	}
	w.pass(time.Second)
	return id
}

// phase lasts a part of a span, and has unremarkable counters.
func phase(part, busy float64) event.Phase {
	ms := int64(part * float64(span.Milliseconds()))
	return event.Phase{
		Samples: int(90 * part), MS: ms, BusyMS: int64(busy * float64(ms)), CPUMS: new(2 * ms), ThreadMS: new(ms / 2), CPUStallMS: new(ms / 100),
		IOStallMS: new(ms / 50), ReadBytes: new(ms * 5000), WrittenBytes: new(ms), Reads: new(ms), ReadMS: new(ms), NetworkBytes: new(ms * 1000),
	}
}

// keepBusy sets the first so many GPUs to a utilization, and the rest to none.
func keepBusy(e *event.AttemptMeasured, used int, busy float64) {
	for i := range e.GPUs {
		e.GPUs[i] = event.GPUMeasured{SampledMS: span.Milliseconds(), BusyMS: new(int64), PeakMemoryMiB: 9000}
		if i < used {
			*e.GPUs[i].BusyMS = int64(busy * float64(span.Milliseconds()))
		}
	}
}

func healthy(_ int, e *event.AttemptMeasured) {
	keepBusy(e, len(e.GPUs), 0.95)
	e.Working, e.PeakMemoryMiB = phase(1, 0.95), 10<<10
}

func usesOneGPU(n int, e *event.AttemptMeasured) {
	healthy(n, e)
	keepBusy(e, 1, 0.95)
}

func stalled(change func(*event.Phase)) habit {
	return func(_ int, e *event.AttemptMeasured) {
		keepBusy(e, len(e.GPUs), 0.25)
		e.Stalled = phase(1, 0.25)
		change(&e.Stalled)
	}
}
