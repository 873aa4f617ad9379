package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/services/agent/account"
	"github.com/allotproject/allot/test/rig"
)

// separate starts an agent of one GPU that shares no folder with another, unless the flags say so.
func (d *deployed) separate(node string, flags ...string) {
	if d.read(node+".token") == "" {
		d.write(node+".token", d.allot("credential", "issue", "--node", node))
	}
	d.services[node] = d.start(append([]string{
		"serve", "agent", "--credential", node + ".token", "--data", node, "--simulate-gpus", "1", "--address", "127.0.0.1", "--default-account", account.Own().Name,
	}, flags...)...)
	d.services[node].awaitText("registered")
}

// saver says what it finds, and saves in several kinds of file when it is told to stop.
func (s shell) saver() string {
	return `cd $ALLOT_CHECKPOINT_DIR; echo "attempt $ALLOT_ATTEMPT rank $ALLOT_NODE_RANK found $(cat latest 2>/dev/null) $(cat steps/big 2>/dev/null | cksum)"
trap 'mkdir steps locked; chmod 0 locked; seq 400000 > steps/big; echo $ALLOT_ATTEMPT.$ALLOT_NODE_RANK > steps/last; ln -sf $PWD/steps/last latest; exit 0' TERM; echo saving when told; ` + s.until("go")
}

func (s shell) awaitAttempt(id string, attempt, ranks int) (output string) {
	s.t.Helper()
	rig.Eventually(s.t, fmt.Sprint("attempt ", attempt, " runs"), func() bool {
		output = s.try("logs", id, "--attempt", fmt.Sprint(attempt)).stdout
		return strings.Count(output, "saving when told") == ranks
	})
	return output
}

func TestACheckpointMovesWithItsJobOrIsReportedLost(t *testing.T) {
	t.Parallel()
	d := deploy(t, 1).serveAll()
	d.apply("{scheduling: {node_timeout: 1s}, prices: {default: 3600}}")
	d.separate("n0")
	alice, _ := d.issue("alice") // whose account, unlike root's, can close a folder to itself
	id := alice.submit(d.saver(), "--checkpoint")
	d.awaitAttempt(id, 1, 1)
	d.separate("n1")
	d.allot("node", "drain", "n0")
	sum, err := exec.Command("sh", "-c", "seq 400000 | cksum").Output()
	require.NoError(t, err)
	assert.Contains(t, d.awaitAttempt(id, 2, 1), "found 1.0 "+string(sum))
	assert.Zero(t, d.job(id).WorkLost)
	link, err := os.Readlink(d.path("n1/checkpoints/1/latest"))
	require.NoError(t, err)
	assert.Equal(t, "steps/last", link, "it does not lead to the first node's folder")

	d.allot("node", "drain", "n1")
	rig.Eventually(t, "it has saved", func() bool { return d.job(id).State == api.Pending })
	d.services["n1"].end(syscall.SIGKILL)
	d.separate("n2")
	assert.Contains(t, d.awaitAttempt(id, 3, 1), "allot: the checkpoint of attempt 2 is lost: node n1, which has it, is gone")
	assert.Positive(t, d.job(id).WorkLost)
	assert.Regexp(t, "[1-9]", asJSON[[]api.UsageRow](d.shell, "usage", "--by", "job")[0].Credited.String())
	d.write("go", "")
	d.allot("wait", id)
}

func TestEachRankOfAGangGetsItsOwnFolderBack(t *testing.T) {
	t.Parallel()
	d := deploy(t, 1).serveAll()
	d.separate("n0")
	d.separate("n1")
	id := d.submit(d.saver(), "--checkpoint", "--gpus", "2")
	d.awaitAttempt(id, 1, 2)
	d.separate("n2")
	d.allot("node", "drain", "n0") // so n1 becomes rank 0, and must both fetch a folder and lend one
	output := d.awaitAttempt(id, 2, 2)
	assert.Contains(t, output, "rank 0 found 1.0")
	assert.Contains(t, output, "rank 1 found 1.1")
	d.write("go", "")
	d.allot("wait", id)
}

func TestAnAttemptThatIsCutOffStopsWritingBeforeTheNextBegins(t *testing.T) {
	t.Parallel()
	d := deploy(t, 1).serveAll()
	d.apply("scheduling: {node_timeout: 1s}")
	d.separate("n0", "--checkpoints", "shared")
	id := d.submit(fmt.Sprintf("until [ -e %q ]; do echo $ALLOT_ATTEMPT >> $ALLOT_CHECKPOINT_DIR/writers; sleep 0.05; done", d.path("go")), "--checkpoint")
	d.awaitFile("shared/1/writers")
	d.separate("n1", "--checkpoints", "shared")
	d.services["n0"].end(syscall.SIGKILL)
	rig.Eventually(t, "the next attempt has written a while", func() bool { return strings.Count(d.read("shared/1/writers"), "2") > 10 })
	d.write("go", "")
	d.allot("wait", id)
	assert.Regexp(t, `^(1\n)+(2\n)+$`, d.read("shared/1/writers"))
}

func TestAJobWithAReusedIDGetsAFolderOfItsOwn(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	const script = `cat $ALLOT_CHECKPOINT_DIR/model 2>/dev/null; echo $0 > $ALLOT_CHECKPOINT_DIR/model`
	up := s.up("--simulate-gpus", "1x1")
	s.allot("backup", "before.zip")
	s.allot("run", "--", "sh", "-c", script, "first")
	up.end(syscall.SIGTERM)

	restored := s.with("ALLOT_DATA=" + s.path("restored"))
	restored.allot("restore", "before.zip", "--data", "restored")
	require.NoError(t, os.Rename(s.path("data/checkpoints"), s.path("restored/checkpoints")))
	restored.up("--simulate-gpus", "1x1")
	assert.Empty(t, restored.allot("run", "--", "sh", "-c", script, "second"))
	assert.Equal(t, api.Succeeded, restored.job("1").State)
	assert.Equal(t, "first\n", s.read("restored/checkpoints/1/model"))
}
