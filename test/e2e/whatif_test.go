package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/lab/whatif"
	"github.com/allotproject/allot/services/agent/gpu"
	"github.com/allotproject/allot/test/rig"
)

func TestWhatIfReplaysALiveClustersHistory(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.write("cluster.yaml", `{nodes: [{name: n, count: 1, gpus: 8}], teams: [{name: nlp, guaranteed: 8, members: [user1]}], prices: {default: 2.50}}`)
	s.up("--config", "cluster.yaml")
	require.Contains(t, s.try("whatif").stderr, "no job or service ran")

	s.applyService("v1", "max: 1")
	rig.Eventually(t, "the service is ready", func() bool { return s.service().Ready == 1 })
	user := s.as("user1")
	first := user.submit("echo > started; "+s.until("go"), "--gpus", "6")
	s.awaitFile("started")
	second := user.submit("true", "--gpus", "6", "--tier", "4")
	user.allot("cancel", user.submit("true", "--gpus", "6"))
	s.write("go", "")
	s.allot("wait", first)
	s.allot("wait", second)

	r := asJSON[whatif.Report](s, "whatif", "--nodes", "+1", "--target-wait", "0s", "--burst-price", "9")
	require.Equal(t, []int{2, 1, 1}, []int{r.Jobs, r.Services, r.Skipped.Jobs()})
	really, asItIs, larger := r.Columns[0], r.Columns[1], r.Columns[2]
	require.Positive(t, really.Classes[1].MeanS)
	require.Positive(t, asItIs.Classes[1].MeanS)
	require.Positive(t, asItIs.ServiceGPUHours)
	require.Equal(t, whatif.Waits{Jobs: 2}, larger.Waits)
	require.Equal(t, "2.5", r.OwnedPrices[gpu.SimulatedModel].String())
	require.Equal(t, 2, r.Sizings[0].Nodes)
	require.Regexp(t, `REALLY +AS IT IS +FIFO\n(?s:.*)Tier 4 training +1 +1 +1\n`, s.allot("whatif", "--from", "-1h"))

	refused := user.try("whatif")
	require.Equal(t, 1, refused.status)
	require.Contains(t, refused.stderr, "only an administrator")
	require.Contains(t, s.try("whatif", "--to", "2020-01-01").stderr, "the log begins after")
}

func TestWhatIfOnATrace(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	example, err := filepath.Abs("../../examples/simulation")
	require.NoError(t, err)
	call := func(flags string) []string {
		return slices.Concat([]string{"whatif", "--cluster", example + "/cluster.yaml", "--trace", example + "/trace.csv"}, strings.Fields(flags))
	}
	s.write("quotas", "teams: [{name: language}, {name: vision}, {name: speech}, {name: robotics, limit: 0}]")
	both := call("--nodes -2 --or --demand 2 --nodes +8 --or --config quotas --add " + example + "/trace.csv")
	output := s.allot(both...)
	require.Regexp(t, `A: --nodes -2\nB: --demand 2 --nodes \+8\n(?s:.*)GPUs +64 +48 +128 +64 +64\n(?s:.*)All jobs +185 +185 +370 +326 +185\n`, output)
	require.Contains(t, output, "C could not run")
	require.Equal(t, output, s.with("GOMAXPROCS=1").allot(both...))

	for flags, want := range map[string]result{
		"--nodes four":                      {stderr: "want +4", status: 2},
		"--nodes +1 --or":                   {stderr: "a change on each side", status: 2},
		"--demand -1":                       {stderr: "like 1.5", status: 2},
		"--limit vision":                    {stderr: "like nlp=16", status: 2},
		"--from -7d":                        {stderr: "replayed whole", status: 2},
		"--burst-price 3":                   {stderr: "need a --target-wait", status: 2},
		"--target-wait 1m --burst-price 3":  {stderr: "needs an --owned-price", status: 1},
		"--target-wait 1m --percentile .95": {stderr: "like 95", status: 2},
		"--owned-price 1,5":                 {stderr: "like 2.50", status: 2},
		"--owned-price H100=2":              {stderr: `unknown model "H100"`, status: 1},
		"--nodes -9":                        {stderr: "the cluster has 8", status: 1},
		"--guarantee visio=3":               {stderr: `did you mean "vision"`, status: 1},
	} {
		got := s.try(call(flags)...)
		require.Equal(t, want.status, got.status, flags)
		require.Contains(t, got.stderr, want.stderr)
	}
}
