package chargeback_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/lab/sim"
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/runner"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/pkg/text/document"
	"github.com/allotproject/allot/pkg/wire/op"
	"github.com/allotproject/allot/services/agent/gpu"
	"github.com/allotproject/allot/services/chargeback" //nolint:depguard // the package under test
)

// world is a simulated cluster with the books beside it. It takes the preemption service's turn, and passes it on.
type world struct {
	*sim.Cluster
	t          testing.TB
	dir        string
	books      *chargeback.Books
	preemption runner.Core
	log        []stored
	injected   []event.Event
}

type stored struct {
	writer event.Writer
	topic  string
	body   []byte
}

func at(text string) time.Time {
	t, err := time.Parse("2006-01-02 15:04", text)
	if err != nil {
		panic(err)
	}
	return t
}

func newWorld(t testing.TB, start, file string) *world {
	c, err := sim.New(cluster.Config{}, at(start))
	require.NoError(t, err)
	w := &world{Cluster: c, t: t, dir: t.TempDir(), preemption: c.Core(event.Preemption)}
	w.open()
	t.Cleanup(func() { w.books.Close() })
	c.Replace(event.Preemption, w)
	for _, nodes := range w.configure(file).Nodes {
		c.AddNodes(nodes)
	}
	return w
}

func (w *world) configure(file string) cluster.Config {
	config, err := document.Parse[cluster.Config]("cluster.yaml", []byte(file))
	require.NoError(w.t, err)
	ask(w, op.Configure, config)
	return config
}

func ask[T any](w *world, verb op.Verb, message T) {
	w.t.Helper()
	_, err := sim.Request(w.Cluster, cluster.Admin, verb, message)
	require.NoError(w.t, err)
	require.NoError(w.t, w.Settle())
}

func (w *world) Decide(s *state.State, now time.Time) runner.Decision {
	if events := w.injected; len(events) > 0 {
		w.injected = nil
		return runner.Decision{Events: events}
	}
	d := w.preemption.Decide(s, now)
	own := w.books.Decide(s, now)
	d.Events = append(d.Events, own.Events...)
	d.WakeBy(own.Wake)
	return d
}

func (w *world) Memory() any { return nil }

func (w *world) Fold(s *state.State, e event.Event) {
	head := e.Head()
	switch e := e.(type) {
	case *event.StatementIssued, *event.BudgetAlerted, *event.BudgetRelieved, *event.BudgetsRenewed:
		head.Writer = event.Chargeback
	case *event.AttemptReclaimed, *event.AttemptFlagged:
		head.Writer = event.Reclamation
	case *event.NodeRegistered:
		head.Writer = event.Agent(e.Node)
	case *event.CheckpointLost:
		head.Writer = event.Agent(e.Node)
	case *event.NodeLeft:
		head.Writer = event.Agent(e.Node)
	case *event.AttemptMeasured: // the only kind that a test dates by a node's own clock
		head.Writer, head.Time = event.Agent(e.Node), e.To
	}
	body, err := event.Encode(e)
	require.NoError(w.t, err)
	w.log = append(w.log, stored{head.Writer, event.Topic(e), body})
	w.books.Fold(s, e)
}

// inject logs what the simulator's agents and services would not.
func (w *world) inject(events ...event.Event) {
	w.injected = events
	w.Replace(event.Preemption, w) // which makes it due
	require.NoError(w.t, w.Settle())
}

// setFault gives a node's first GPU a fault, or repairs it.
func (w *world) setFault(node cluster.Node, faulty bool) {
	devices := gpu.MakeUp(node.Name, node).Devices()
	if faulty {
		devices[0].Faulty, devices[0].Withheld = true, "XID 79"
	}
	w.inject(&event.NodeRegistered{OnNode: event.OnNode{Node: node.Name}, Inventory: event.Inventory{Simulated: true, Devices: devices}})
}

func (w *world) stopAsIdle(id api.JobID) {
	attempt := w.State().Job(id).AttemptID()
	w.inject(&event.AttemptFlagged{AttemptID: attempt, Flag: api.Flag{Kind: api.FlagIdle}},
		&event.AttemptReclaimed{AttemptID: attempt, Cause: event.Idle, Reason: "idle"})
}

type snapshot struct {
	Events int
	Memory json.RawMessage
}

func (w *world) keep() {
	memory, err := json.Marshal(w.books.Memory())
	require.NoError(w.t, err)
	body, err := json.Marshal(snapshot{len(w.log), memory})
	require.NoError(w.t, err)
	require.NoError(w.t, w.books.Keep(body))
}

// open starts the books as the runner does, and returns how many events they had kept.
func (w *world) open() int {
	var err error
	w.books, err = chargeback.Open(w.dir)
	require.NoError(w.t, err)
	var kept snapshot
	if body := w.books.Kept(); body != nil {
		require.NoError(w.t, json.Unmarshal(body, &kept))
		require.NoError(w.t, json.Unmarshal(kept.Memory, w.books.Memory()))
	}
	replay(w.t, w.books, w.log, kept.Events)
	return kept.Events
}

func replay(t testing.TB, books *chargeback.Books, log []stored, from int) *state.State {
	s := &state.State{}
	for i, message := range log {
		e, err := event.Decode(message.writer, message.topic, message.body)
		require.NoError(t, err)
		if e.Head().Seq = uint64(i + 1); i >= from {
			books.Fold(s, e)
		}
		s.Apply(e)
	}
	return s
}

func (w *world) submit(spec api.JobSpec, program sim.Program) api.JobID {
	w.t.Helper()
	id, err := w.Submit(cluster.Admin, spec, program)
	require.NoError(w.t, err)
	require.NoError(w.t, w.Settle())
	return id
}

// job runs for so many hours, and saves nothing.
func (w *world) job(team string, gpus, hours float64) api.JobID {
	w.t.Helper()
	return w.submit(api.JobSpec{Team: team, GPUs: &gpus}, sim.Program{Work: time.Duration(hours * float64(time.Hour))})
}

func (w *world) run(d time.Duration) { w.runUntil(w.Now().Add(d)) }

func (w *world) runUntil(t time.Time) {
	require.NoError(w.t, w.RunUntil(t))
	require.NoError(w.t, w.Settle())
}

// usage also checks that the period reconciles.
func (w *world) usage(request api.UsageRequest) api.Usage {
	w.t.Helper()
	usage, err := w.books.Usage(w.State(), w.Now(), cluster.Admin, request)
	require.NoError(w.t, err)
	if request.Start == nil {
		c := usage.Cluster
		parts := []decimal.Decimal{exact(c.Billed), exact(c.Credited), exact(c.Idle), exact(c.Down)}
		require.Equal(w.t, exact(c.Capacity).String(), decimal.Sum(decimal.Zero, parts...).String())
		require.False(w.t, decimal.Min(decimal.Zero, parts...).IsNegative(), "%+v", c)
	}
	return usage
}

// bills is this month's "hours - credited hours = cost" for each row.
func (w *world) bills(by api.Grouping) (bills []string) {
	w.t.Helper()
	for _, row := range w.usage(api.UsageRequest{By: []api.Grouping{by}}).Rows {
		bills = append(bills, string(row.GPUHours+" - "+row.Credited+" = "+row.Cost))
	}
	return bills
}

func (w *world) statement(month api.Month) api.Statement {
	w.t.Helper()
	statement, err := w.books.Statement(w.State(), w.Now(), cluster.Admin, api.StatementRequest{Month: month})
	require.NoError(w.t, err)
	return statement
}

func exact(n json.Number) decimal.Decimal { return decimal.RequireFromString(string(n)) }

func encoded[T any](t testing.TB, value T) string {
	body, err := json.Marshal(value)
	require.NoError(t, err)
	return string(body)
}
