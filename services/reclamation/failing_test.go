package reclamation_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/lab/sim"
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/wire/op"
	"github.com/allotproject/allot/services/agent/gpu"
)

var (
	crash   = sim.Program{Work: 10 * time.Second, ExitCode: 1}
	success = sim.Program{Work: 10 * time.Second}
)

// machines is a cluster of nodes n0, n1, …, each labelled with its name.
func machines(t *testing.T, file string, count int, simulated bool) *bench {
	b := newBench(t, file)
	for i := range count {
		name := fmt.Sprint("n", i)
		b.Register(name, event.Inventory{Simulated: simulated, Labels: map[string]string{"name": name}, Devices: gpu.MakeUp(name, cluster.Node{GPUs: 8}).Devices()})
	}
	return b
}

// runOn starts a job on a node for each user, a minute apart.
func (b *bench) runOn(node string, program sim.Program, users ...string) {
	for _, user := range users {
		var spec api.JobSpec
		spec.NodeLabels = map[string]string{"name": node}
		_, err := b.Submit(user, spec, program)
		require.NoError(b.t, err)
		b.pass(time.Minute)
	}
}

var five = []string{"ada", "ada", "bob", "bob", "dee"}

func TestNodeThatFailsJobAfterJobIsCordonedUntilItIsUncordoned(t *testing.T) {
	b := machines(t, "{}", 4, false)
	b.runOn("n1", crash, append(five, "cy")...)
	b.expect("4m10s n1 cordoned")
	require.Contains(t, b.State().Nodes.Find("n1").Closure("").Reason, "jobs [1 2 3 4 5] failed")
	require.NotNil(t, b.State().Waiting.Find(6))

	_, err := sim.Request(b.Cluster, cluster.Admin, op.Cordon, api.Cordon{Action: api.ActionUncordon, Node: "n1"})
	require.NoError(t, err)
	b.pass(time.Hour)
	require.Empty(t, b.State().Waiting)
	b.expect()
}

func TestBrokenJobsCordonNothing(t *testing.T) {
	for name, run := range map[string]func(*bench){
		"of one user": func(b *bench) {
			for range 50 {
				b.runOn("n0", crash, "ada")
			}
		},
		"of two users": func(b *bench) {
			for range 25 {
				b.runOn("n0", crash, "ada", "bob")
			}
		},
		"that fail on other nodes too": func(b *bench) {
			for _, user := range five {
				b.runOn("n0", crash, user)
				b.runOn("n1", crash, user)
			}
		},
		"between jobs that succeed": func(b *bench) {
			b.runOn("n0", crash, five[:4]...)
			b.runOn("n0", success, "cy")
			b.runOn("n0", crash, five[1:]...)
		},
		"beside a new job that runs on": func(b *bench) {
			b.runOn("n0", crash, five[:2]...)
			b.runOn("n0", sim.Program{Work: time.Hour}, "cy")
			b.runOn("n0", crash, five[2:]...)
		},
		"that fail late": func(b *bench) {
			b.runOn("n0", sim.Program{Work: 2 * time.Minute, ExitCode: 1}, five...)
			b.pass(time.Hour)
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := machines(t, "{}", 4, false)
			run(b)
			b.expect()
		})
	}
}

func TestAtMostATenthOfTheNodesAreCordoned(t *testing.T) {
	b := machines(t, "{}", 20, false)
	for _, node := range []string{"n0", "n1", "n2"} {
		b.runOn(node, crash, node+"a", node+"b", node+"c", node+"d", node+"e")
	}
	b.expect("4m10s n0 cordoned", "9m10s n1 cordoned")
}

func TestSomeClustersKeepFailingNodes(t *testing.T) {
	for _, b := range []*bench{
		machines(t, "{}", 3, false), machines(t, "{}", 4, true), machines(t, "scheduling: {keep_failing_nodes: true}", 4, false),
	} {
		b.runOn("n1", crash, five...)
		b.expect()
	}
}
