package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/test/rig"
)

func digest(text string) string {
	return fmt.Sprintf("%d bytes, %x", len(text), sha256.Sum256([]byte(text)))
}

func TestEveryByteOfOutputArrivesOrIsSaidToBeMissing(t *testing.T) {
	t.Parallel()
	d := deploy(t, 1).serveAll()
	d.join("n0")
	want, err := exec.Command("seq", "5200000").Output() // more than the server copies
	require.NoError(t, err)
	followed := d.try("run", "--", "seq", "5200000")
	require.Zero(t, followed.status, followed.stderr)
	assert.Equal(t, digest(string(want)), digest(followed.stdout))
	small := d.submit("echo small")
	d.allot("wait", small)

	d.services["n0"].end(syscall.SIGKILL)
	assert.Equal(t, "small", d.allot("logs", small), "from the server's copy")
	copied := d.try("logs", "1")
	assert.Equal(t, 1, copied.status)
	assert.Contains(t, copied.stderr, fmt.Sprint(len(want)-len(copied.stdout), " bytes are missing: only node n0 has them"))
	assert.True(t, strings.HasPrefix(copied.stdout, string(want[:32<<20])) && strings.HasSuffix(copied.stdout, string(want[len(want)-4<<20:])))
}

func TestAUsersOutputPushesOutOnlyTheirOwn(t *testing.T) {
	t.Parallel()
	admin := newShell(t)
	admin.write("cluster.yaml", "output: {per_attempt: 1M, per_user: 3M}")
	up := admin.up("--simulate-gpus", "1x1", "--config", "cluster.yaml")
	alice, _ := admin.issue("alice")
	bob, _ := admin.issue("bob")
	bob.allot("run", "--", "echo", "accuracy 0.913")
	kept := func(job int) int64 {
		var stat syscall.Stat_t
		require.NoError(t, syscall.Stat(admin.path(fmt.Sprintf("data/nodes/n0/attempts/%d.1/output.log", job)), &stat))
		return stat.Blocks * 512
	}

	chatty := alice.submit("echo first; yes | head -c 40M; echo last")
	alice.allot("wait", chatty)
	assert.Less(t, kept(2), int64(2<<20))
	trimmed := alice.try("logs", chatty)
	assert.Equal(t, 1, trimmed.status)
	assert.Regexp(t, `^==> \d+ bytes are missing: node n0 has dropped them`, trimmed.stderr)
	assert.True(t, strings.HasPrefix(trimmed.stdout, "first\ny\n") && strings.HasSuffix(trimmed.stdout, "y\nlast\n"))
	assert.NotContains(t, trimmed.stdout, "\x00")

	up.end(syscall.SIGTERM)
	admin.up()
	sweep := alice.submit("yes | head -c 900K", "--array", "1-4")
	alice.allot("wait", "--array", sweep)
	assert.Zero(t, kept(2)+kept(3), "her oldest goes first, also from before a restart")
	assert.Positive(t, kept(1))
	assert.Len(t, alice.try("logs", sweep).stdout, 900<<10, "the server still has its copy")
	assert.Equal(t, "accuracy 0.913", bob.allot("logs", "1"))
}

func TestARunningGangShowsEveryRank(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.up("--simulate-gpus", "3x1")
	id := s.submit("echo rank $ALLOT_NODE_RANK; "+s.until("go")+"; echo end $ALLOT_NODE_RANK", "--gpus", "3")
	rig.Eventually(t, "all have spoken", func() bool { return s.allot("logs", id) == "rank 0\nrank 1\nrank 2" })
	s.write("go", "")
	s.allot("wait", id)
	assert.Equal(t, "rank 0\nend 0\nrank 1\nend 1\nrank 2\nend 2", s.allot("logs", id))
	assert.Equal(t, "rank 1\nend 1", s.allot("logs", id, "--rank", "1"))
}

func TestAGangsLinesStayWhole(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.up("--simulate-gpus", "2x1")
	id := s.submit(`yes "rank $ALLOT_NODE_RANK step 1 loss 0.1234" | head -n 100000; echo > done$ALLOT_NODE_RANK; `+s.until("go"), "--gpus", "2")
	s.awaitFile("done0")
	s.awaitFile("done1")
	lines := strings.Split(s.allot("logs", id), "\n")
	slices.Sort(lines)
	assert.Equal(t, []string{"rank 0 step 1 loss 0.1234", "rank 1 step 1 loss 0.1234"}, slices.Compact(lines))
	s.write("go", "")
}

func TestJSONOutputKeepsBytesThatAreNoText(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.up("--simulate-gpus", "1x1")
	s.allot("run", "--", "printf", `caf\351\n\303`)
	var all []byte
	for line := range strings.Lines(s.allot("logs", "--json", "1")) {
		var piece struct{ Data []byte }
		require.NoError(t, json.Unmarshal([]byte(line), &piece))
		all = append(all, piece.Data...)
	}
	assert.Equal(t, "caf\351\n\303", string(all))
}
