// Package month runs a cluster through a month of everything at once.
package month

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/lab/sim"
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/audit"
	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/text/document"
	"github.com/allotproject/allot/pkg/wire/op"
	"github.com/allotproject/allot/services/chargeback"
)

const (
	day  = 24 * time.Hour
	step = 30 * time.Minute

	file = `
nodes: [{name: n, count: 12, gpus: 8}]
teams:
  - {name: serving, guaranteed: 24, tiers: [1]}
  - {name: nlp, guaranteed: 32}
  - {name: vision, guaranteed: 16}
  - {name: speech, guaranteed: 16, limit: 24}
  - {name: students}
prices: {default: 2}`
)

var april = time.Date(2026, 4, 1, 0, 0, 0, 0, time.UTC)

type month struct {
	*sim.Cluster
	t      *testing.T
	books  *chargeback.Books
	random *rand.Rand

	audit    audit.Audit
	finished map[api.JobID]*event.JobFinished
	requeues map[event.Cause]int
	lost     map[event.Cause]time.Duration
	longest  time.Duration  // of any job's runs
	replicas map[string]int // the GPUs of one, by service
	// GPU-hours: by the simulated agents' count, and of the services.
	held, serving    float64
	demand, unserved float64
}

func TestAMonthInTheLife(t *testing.T) {
	m := begin(t)
	m.serve("chat", 4)
	m.serve("code", 2)
	m.live(10 * day)
	notebook := m.leaveANotebookIdle()
	m.live(20 * day)
	unbilled := m.failANode()
	m.live(27 * day)
	m.windUp()

	assert.Empty(t, m.audit.Faults)
	assert.Positive(t, m.requeues[event.Displaced])
	assert.Positive(t, m.requeues[event.Fault])
	assert.Positive(t, m.lost[event.Displaced])
	assert.Greater(t, m.longest, 2*day)
	assert.Equal(t, map[string]int{"chat": 4, "code": 2}, m.replicas)
	assert.Less(t, m.unserved/m.demand, 0.03)
	assert.Less(t, m.serving, 0.8*24*27*24, "the services take less than their peak")
	for id := api.JobID(1); id <= m.State().LastJob; id++ {
		if id != notebook {
			assert.Equal(t, api.Succeeded, m.finished[id].State, "job %d: %s", id, m.finished[id].Reason)
		}
	}
	assert.Equal(t, api.Failed, m.finished[notebook].State)
	assert.Contains(t, m.finished[notebook].Reason, "idle")
	m.reconcile(m.closeApril(), unbilled)
}

// reconcile checks that every GPU-hour of 96 GPUs in 30 days is accounted for, and that the lines add up.
func (m *month) reconcile(statement api.Statement, unbilled float64) {
	t := m.t
	exact := func(n json.Number) decimal.Decimal { return decimal.RequireFromString(n.String()) }
	c := statement.Cluster
	assert.Equal(t, "69120", exact(c.Capacity).String())
	assert.InDelta(t, 69120, exact(c.Billed).Add(exact(c.Credited)).Add(exact(c.Idle)).Add(exact(c.Down)).InexactFloat64(), 1e-6)
	assert.InDelta(t, m.held-unbilled, exact(c.Billed).Add(exact(c.Credited)).InexactFloat64(), 0.01)
	assert.InDelta(t, 8*24, exact(c.Down).InexactFloat64(), 1)
	assert.True(t, exact(c.Credited).IsPositive())
	assert.InDelta(t, 2*exact(c.Billed).InexactFloat64(), exact(statement.Total).InexactFloat64(), 0.005*float64(statement.Count))

	costs, total := map[string]decimal.Decimal{}, decimal.Zero
	for _, line := range statement.Lines {
		costs[line.Team], total = costs[line.Team].Add(exact(line.Cost)), total.Add(exact(line.Cost))
	}
	assert.Len(t, costs, 5, "every team is billed")
	assert.True(t, total.Equal(exact(statement.Total)), "the lines add up to %s, not %s", total, statement.Total)
}

func begin(t *testing.T) *month {
	config, err := document.Parse[cluster.Config]("cluster.yaml", []byte(file))
	require.NoError(t, err)
	m := &month{
		t: t, random: rand.New(rand.NewPCG(4, 2026)), finished: map[api.JobID]*event.JobFinished{},
		requeues: map[event.Cause]int{}, lost: map[event.Cause]time.Duration{}, replicas: map[string]int{},
	}
	m.books, err = chargeback.Open(t.TempDir())
	require.NoError(t, err)
	t.Cleanup(m.books.Close)
	m.Cluster, err = sim.New(cluster.Config{}, april)
	require.NoError(t, err)
	m.Attach(event.Chargeback, m.books)
	m.OnEvent = func(e event.Event) {
		switch m.audit.Add(e); e := e.(type) {
		case *event.JobFinished:
			m.finished[e.Job] = e
		case *event.JobRequeued:
			m.requeues[e.Cause]++
			m.lost[e.Cause] += e.Lost.Std()
		}
	}
	m.OnRun = func(run sim.Run) {
		hours := float64(len(run.GPUs)) * run.End.Sub(run.Start).Hours()
		if m.held += hours; run.Service != "" {
			m.serving += hours
			m.replicas[run.Service] = len(run.GPUs)
		} else {
			m.longest = max(m.longest, run.End.Sub(run.Start))
		}
	}
	m.AddNodes(config.Nodes[0])
	config.Nodes = nil
	request(m, op.Configure, config)
	return m
}

func request[T any](m *month, verb op.Verb, message T) {
	m.t.Helper()
	_, err := sim.Request(m.Cluster, cluster.Admin, verb, message)
	require.NoError(m.t, err)
}

func (m *month) pass(d time.Duration) { require.NoError(m.t, m.RunUntil(m.Now().Add(d))) }

func (m *month) serve(name string, gpus float64) {
	spec := api.ServiceSpec{Name: name, Team: "serving", Max: 4, Capacity: 100, Demand: api.Demand{Step: api.Duration(step)}}
	spec.Command, spec.GPUs = []string{"vllm"}, &gpus
	require.NoError(m.t, m.Serve(cluster.Admin, spec, sim.Program{WarmUp: 3 * time.Minute}))
}

// live goes on to a time of the month. The services' demand follows the day, and jobs arrive until the 21st.
func (m *month) live(until time.Duration) {
	for m.Now().Before(april.Add(until)) {
		for i, name := range []string{"chat", "code"} {
			demand := 190 + 150*math.Sin(2*math.Pi*m.Now().Sub(april).Hours()/24+float64(i)) + 10*m.random.Float64()
			m.Sample(name, demand)
			m.demand += demand
			m.unserved += max(0, demand-100*float64(len(m.State().Endpoints(name).Endpoints)))
		}
		if m.Now().Day() < 21 && m.random.IntN(4) == 0 {
			m.submit()
		}
		m.pass(step)
	}
}

// submit has jobs of hours or days. They save every few hours and not when told to stop, so a preemption loses work.
func (m *month) submit() {
	job := api.JobSpec{Team: []string{"nlp", "nlp", "vision", "speech", "students"}[m.random.IntN(5)], GPUs: &[]float64{1, 2, 4, 8, 8, 16}[m.random.IntN(6)]}
	program := sim.Program{Work: time.Duration(1+m.random.IntN(12)) * time.Hour, SavesEvery: 3 * time.Hour, ResumeDelay: 2 * time.Minute}
	if m.random.IntN(4) == 0 {
		program.Work = 2*day + time.Duration(m.random.IntN(48))*time.Hour
	}
	_, err := m.Submit(cluster.Admin, job, program)
	require.NoError(m.t, err)
}

func (m *month) leaveANotebookIdle() api.JobID {
	id, err := m.Submit(cluster.Admin, api.JobSpec{Team: "vision", Kind: api.Interactive, Tier: new(api.Critical)}, sim.Program{Work: 30 * day})
	require.NoError(m.t, err)
	for m.finished[id] == nil {
		for _, node := range m.State().Nodes {
			for _, hold := range node.Holds {
				if hold.Job == id {
					m.Show(eventlog.Telemetry{Node: node.Name, GPUs: map[string]api.GPUUsage{hold.GPUs[0]: {Utilization: new(0)}}})
				}
			}
		}
		m.pass(time.Minute)
	}
	return id
}

// failANode cuts off, for a day, one that runs a job. It returns the GPU-hours that ran on there after it fell silent,
// which nobody pays for.
func (m *month) failANode() (unbilled float64) {
	var node string
	for _, job := range m.State().Running {
		if job.Replica == nil && job.GPUs == 8 {
			node = job.Attempt.Members[0].Node
		}
	}
	m.CutOff(node)
	silent, count := m.Now(), m.OnRun
	m.OnRun = func(run sim.Run) {
		if count(run); !run.Start.After(silent) && run.GPUs[0] == node+"/0" {
			unbilled += 8 * run.End.Sub(silent).Hours()
		}
	}
	m.live(m.Now().Sub(april) + day)
	m.Reconnect(node)
	m.pass(time.Minute)
	m.OnRun = count
	return unbilled
}

func (m *month) windUp() {
	for _, name := range []string{"chat", "code"} {
		request(m, op.DeleteService, api.ServiceName{Name: name})
	}
	require.NoError(m.t, m.RunUntil(april.AddDate(0, 1, 1)))
	require.Empty(m.t, m.State().Running)
	require.Empty(m.t, m.State().Waiting)
}

func (m *month) closeApril() api.Statement {
	request(m, op.CloseMonth, api.CloseMonth{Month: "2026-04"})
	require.NoError(m.t, m.Settle())
	statement, err := m.books.Statement(m.State(), m.Now(), cluster.Admin, api.StatementRequest{Month: "2026-04"})
	require.NoError(m.t, err)
	require.True(m.t, statement.Closed)
	return statement
}
