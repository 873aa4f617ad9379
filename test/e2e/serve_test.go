package e2e

import (
	"fmt"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/services/agent/account"
	"github.com/allotproject/allot/test/rig"
)

var controlPlane = []string{"admission", "forecaster", "solver", "preemption", "reclamation", "gateway"}

// outsideNATS is a server with the configuration that is shipped for one.
type outsideNATS struct {
	t       *testing.T
	options *server.Options
	server  *server.Server
}

// startOutsideNATS returns a shell for the services and one for the administrator.
func startOutsideNATS(t *testing.T) (outside *outsideNATS, services, admin shell) {
	s := newShell(t)
	shipped, err := os.ReadFile("../../deploy/nats.conf")
	require.NoError(t, err)
	s.write("nats.conf", "ALLOT_ADMIN_PASSWORD: one\nALLOT_SERVICES_PASSWORD: two\n"+string(shipped))
	options, err := server.ProcessConfigFile(s.path("nats.conf"))
	require.NoError(t, err)
	require.True(t, options.SyncAlways)
	options.Host, options.Port, options.StoreDir, options.NoSigs = "127.0.0.1", server.RANDOM_PORT, s.path("nats"), true

	outside = &outsideNATS{t: t, options: options}
	outside.start()
	t.Cleanup(outside.stop)
	address := outside.server.Addr().(*net.TCPAddr)
	options.Port = address.Port
	return outside, s.with(fmt.Sprint("ALLOT_URL=nats://_services:two@", address)), s.with(fmt.Sprint("ALLOT_URL=nats://admin:one@", address))
}

func (o *outsideNATS) start() {
	var err error
	o.server, err = server.NewServer(o.options.Clone())
	require.NoError(o.t, err)
	o.server.Start()
	require.True(o.t, o.server.ReadyForConnections(rig.Patience))
}

func (o *outsideNATS) stop() {
	o.server.Shutdown()
	o.server.WaitForShutdown()
}

func (s shell) serveAgent(node string, flags ...string) *daemon {
	agent := s.start(append([]string{"serve", "agent", "--node", node, "--simulate-gpus", "4", "--default-account", account.Own().Name}, flags...)...)
	agent.awaitText("registered")
	return agent
}

func (s shell) serveControlPlane() {
	for _, name := range controlPlane {
		s.start("serve", name).awaitText("caught up")
	}
}

func TestJobsOutliveTheirAgentAndTheServer(t *testing.T) {
	t.Parallel()
	outside, services, admin := startOutsideNATS(t)
	services.serveControlPlane()

	id := admin.submit(`echo "url=$ALLOT_URL"; echo > started; ` + admin.until("go") + "; echo after; exit 4")
	assert.Equal(t, api.WaitNoNode, asJSON[api.Explanation](admin, "why", id).Reason)
	agent := services.serveAgent("n0")
	admin.awaitFile("started")
	rig.Eventually(t, "the output arrives", func() bool { return admin.allot("logs", id) != "" })

	agent.end(syscall.SIGKILL)
	services.serveAgent("n0")
	outside.stop()
	admin.write("go", "")
	rig.Eventually(t, "the job ends", func() bool { return admin.read("data/nodes/n0/attempts/1.1/exit.json") != "" })
	outside.start()

	assert.Equal(t, 4, admin.try("wait", id).status)
	assert.Equal(t, "url=\nafter", admin.allot("logs", id))
	assert.Equal(t, 1, admin.job(id).Attempt)
}

func TestTwoCopiesOfEveryServiceDoNothingTwice(t *testing.T) {
	t.Parallel()
	outside, services, admin := startOutsideNATS(t)
	services.serveControlPlane()
	services.serveControlPlane()
	services.serveAgent("n0")
	stranger := listen(t, fmt.Sprint("nats://admin:one@", outside.server.Addr()))

	const jobs = 30
	for range jobs {
		stranger.submit(fmt.Sprintf(`{"dir": %q, "command": ["sh", "-c", "echo >> runs"]}`, admin.dir))
	}
	stranger.await("job.finished", jobs)
	admin.allot("wait", admin.submit("true"))
	assert.Len(t, stranger.await("job.finished", jobs+1), jobs+1)
	assert.Len(t, stranger.seen("job.admitted"), jobs+1)
	assert.Equal(t, jobs, strings.Count(admin.read("runs"), "\n"))
	stranger.checkNoGPUHeldTwice()
}

func TestSecondAgentForANodeIsRefused(t *testing.T) {
	t.Parallel()
	_, services, _ := startOutsideNATS(t)
	services.start("serve", "admission")
	services.serveAgent("n0")
	second := []string{"serve", "agent", "--node", "n0", "--simulate-gpus", "4"}
	assert.Contains(t, services.try(second...).stderr, "another agent is using")
	assert.Contains(t, services.try(append(second, "--data", "elsewhere")...).stderr, "another agent is running under that name")
}

func TestAJobGivenToADeadNodeMovesLongBeforeThatIsLost(t *testing.T) {
	t.Parallel()
	outside, services, admin := startOutsideNATS(t)
	services.serveControlPlane()
	agent := services.serveAgent("n0")
	old := admin.submit("echo up; " + admin.until("go"))
	rig.Eventually(t, "the job runs", func() bool { return admin.allot("logs", old) == "up" })
	agent.end(syscall.SIGKILL)
	beats, err := listen(t, outside.server.ClientURL(), nats.UserInfo("_services", "two")).SubscribeSync("allot.heartbeats.n1")
	require.NoError(t, err)
	services.serveAgent("n1")
	for range 4 { // by when n0 has missed too many to have got the job
		_, err := beats.NextMsg(rig.Patience)
		require.NoError(t, err)
	}
	id := admin.submit("echo $ALLOT_NODE >> runs")
	assert.Equal(t, 2, asJSON[api.Job](admin, "wait", id).Attempt, "the first went to the fuller node, which is dead")
	services.serveAgent("n0")
	admin.write("go", "")
	assert.Equal(t, 1, asJSON[api.Job](admin, "wait", old).Attempt)
	rig.Eventually(t, "all GPUs are free", func() bool { return strings.Count(admin.allot("nodes"), "0/4") == 2 })
	assert.Equal(t, "n1\n", admin.read("runs"))
}

func TestLostNodesJobRunsElsewhereAndIsKilledOnItsReturn(t *testing.T) {
	t.Parallel()
	_, services, admin := startOutsideNATS(t)
	services.serveControlPlane()
	admin.write("cluster.yaml", "scheduling: {node_timeout: 1s}")
	admin.allot("config", "apply", "cluster.yaml")
	agent := services.serveAgent("n0")
	id := admin.submit(`[ $ALLOT_ATTEMPT = 1 ] || exit 0; echo $$ > pid; ` + admin.until("never"))
	first := admin.awaitFile("pid")

	agent.end(syscall.SIGKILL)
	services.serveAgent("n1", "--checkpoints", "unshared") // or the next attempt would fence the first
	assert.Equal(t, []string{"n1"}, asJSON[api.Job](admin, "wait", id).Nodes)
	assert.Regexp(t, `n0 +lost .* 1/4`, admin.allot("nodes"))
	assert.True(t, alive(t, first))
	admin.allot("node", "retire", "n0")
	assert.Regexp(t, `n0 +left`, admin.allot("nodes"))

	services.serveAgent("n0")
	assert.Regexp(t, `n0 +ready`, admin.allot("nodes"))
	rig.Eventually(t, "the old attempt is gone", func() bool { return strings.Count(admin.allot("nodes"), "0/4") == 2 })
	assert.False(t, alive(t, first))
}
