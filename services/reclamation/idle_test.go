package reclamation_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/lab/sim"
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/log/runner"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/pkg/wire/op"
	"github.com/allotproject/allot/services"
)

const oneGPU = "nodes: [{name: n, gpus: 1}]\n"

// warned is a cluster whose job 1 was warned at 2h, five minutes ago.
func warned(t *testing.T) *bench {
	b := newBench(t, oneGPU)
	b.start(api.JobSpec{})
	b.show(125*time.Minute, idle)
	b.expect("2h job 1 idle")
	return b
}

func (b *bench) restart() {
	for _, service := range services.Services {
		if service.Name == event.Reclamation {
			b.Replace(service.Name, service.NewCore())
		}
	}
}

func TestIdleJobIsStoppedAndTheNextStartsAfresh(t *testing.T) {
	b := warned(t)
	next := b.start(api.JobSpec{})
	b.show(135*time.Minute, idle)
	b.expect("2h15m job 1 stopped", "4h15m job 2 idle")
	require.Nil(t, b.State().Job(1), "it is not requeued")
	require.NotNil(t, b.State().Running.Find(next))
}

func TestBriefestUseSparesAJobAndStartsItsTimeAgain(t *testing.T) {
	b := warned(t)
	b.show(5*time.Second, light)
	b.show(121*time.Minute, idle)
	b.expect("2h5m job 1 not idle", "4h5m5s job 1 idle")
}

func TestMissingFiguresAreNeverIdleness(t *testing.T) {
	for name, gap := range map[string]func(*bench){
		"unknown": func(b *bench) { b.show(time.Minute, unknown) },
		"unsent":  func(b *bench) { b.pass(eventlog.TelemetryLife) },
		"silent":  func(b *bench) { b.CutOff("n"); b.pass(20 * time.Second); b.Reconnect("n") },
		"restart": (*bench).restart,
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, oneGPU)
			b.start(api.JobSpec{})
			for range 3 {
				b.show(110*time.Minute, idle)
				gap(b)
			}
			b.expect()
		})
	}
}

func TestWarningLapsesWithoutFigures(t *testing.T) {
	b := warned(t)
	b.pass(24 * time.Hour)
	b.expect("2h18m job 1 not idle")
}

func TestRestartKeepsAWarningAndGivesItsNoticeAgain(t *testing.T) {
	b := warned(t)
	b.restart()
	b.show(time.Hour, idle)
	b.expect("2h16m job 1 idle", "2h31m job 1 stopped")
}

type down struct{}

func (down) Decide(*state.State, time.Time) (d runner.Decision) { return d }

func TestOutagePastTheStopNeitherStopsAJobNorForgetsIt(t *testing.T) {
	b := warned(t)
	b.Replace(event.Reclamation, down{})
	b.pass(time.Hour)
	b.restart()
	b.pass(time.Minute) // until the node next reports
	b.show(time.Hour, idle)
	b.expect("3h6m job 1 idle", "3h21m job 1 stopped")
}

func TestExtensionsAreLimited(t *testing.T) {
	b := warned(t)
	require.NoError(t, b.extend(1, 0))
	b.show(2*time.Hour, idle)
	b.expect("4h job 1 idle")

	require.ErrorContains(t, b.extend(1, 7*time.Hour), "job 1 has 6h of that left")
	require.NoError(t, b.extend(1, 6*time.Hour))
	b.show(6*time.Hour, idle)
	require.Contains(t, b.State().Job(1).Attempt.Flag(api.FlagIdle).Text, "no extension left")
	require.ErrorContains(t, b.extend(1, 0), "has reached the limit of 8h")
	b.show(time.Hour, idle)
	b.expect("10h job 1 idle", "10h15m job 1 stopped")
}

func TestOnlyItsOwnerExtendsAJobThatCouldBeStopped(t *testing.T) {
	b := warned(t)
	_, err := sim.Request(b.Cluster, "bob", op.Extend, api.Extend{Job: 1})
	require.ErrorContains(t, err, "only they or an administrator")
	require.ErrorContains(t, b.extend(b.start(api.JobSpec{}), 0), "is not running")
	require.ErrorContains(t, b.extend(b.start(api.JobSpec{GPUs: new(0.0)}), 0), "never stopped for idleness")
	require.ErrorContains(t, b.extend(9, 0), "there is no job 9")
}

func TestRulesGoByTeamAndKind(t *testing.T) {
	b := newBench(t, `
nodes: [{name: n, gpus: 8}]
idle: {after: 1h, notice: 1d, kinds: [{kind: interactive, after: 10m}]}
teams:
  - {name: plain}
  - {name: lab, idle: {after: 3h, kinds: [{kind: quantization, enabled: false}]}}
  - {name: child, parent: lab}
  - {name: frugal, idle: {threshold: 2}}`)
	for _, spec := range []api.JobSpec{
		{Team: "plain", Kind: api.Interactive}, {Team: "plain"}, {Team: "child"}, {Team: "child", Kind: api.Quantization}, {Team: "frugal"},
	} {
		b.start(spec)
	}
	b.show(6*time.Hour, idle)
	b.expect("10m job 1 idle", "1h job 2 idle", "3h job 3 idle")
}

func TestTurningItOffLiftsAWarning(t *testing.T) {
	b := warned(t)
	_, err := sim.Request(b.Cluster, cluster.Admin, op.Configure, cluster.Config{Idle: cluster.Idle{IdleRule: cluster.IdleRule{Enabled: new(false)}}})
	require.NoError(t, err)
	b.show(5*time.Hour, idle)
	b.expect("2h5m job 1 not idle")
}

func TestReplicasAndJobsWithoutGPUsAreExempt(t *testing.T) {
	b := newBench(t, oneGPU)
	require.NoError(t, b.Serve(cluster.Admin, api.ServiceSpec{Name: "chat", Min: new(1), Max: 1}, sim.Program{}))
	b.start(api.JobSpec{GPUs: new(0.0)})
	b.show(5*time.Hour, idle)
	b.expect()
	require.Len(t, b.State().Running, 2)
}

func TestGangIsIdleOnlyIfEveryNodeSaysSo(t *testing.T) {
	b := newBench(t, "nodes: [{name: n, count: 2, gpus: 1}]")
	b.start(api.JobSpec{GPUs: new(2.0)})
	b.show(3*time.Hour, idle, unknown)
	b.show(3*time.Hour, idle)
	b.expect("5h job 1 idle", "5h15m job 1 stopped")
}

func TestSliceIsJudgedByItsOwnFigures(t *testing.T) {
	b := newBench(t, oneGPU)
	for range 3 {
		b.start(api.JobSpec{GPUs: new(0.25)})
	}
	b.own = func() []eventlog.AttemptUsage { // and nothing is known of the third
		return []eventlog.AttemptUsage{
			{AttemptID: event.AttemptID{Job: 1, Attempt: 1}, Utilization: new(0.0)},
			{AttemptID: event.AttemptID{Job: 2, Attempt: 1}, Utilization: new(100.0)},
		}
	}
	b.show(5*time.Hour, spinning)
	b.expect("2h job 1 idle", "2h15m job 1 stopped")
}
