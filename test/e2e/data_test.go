package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/test/rig"
)

func (s shell) awaitReason(id string, reason api.WaitReason, words string) {
	s.t.Helper()
	rig.Eventually(s.t, "job "+id+" waits for "+string(reason)+": "+words, func() bool {
		why := asJSON[api.Explanation](s, "why", id)
		return why.Reason == reason && strings.Contains(why.Summary+strings.Join(why.Evidence, "\n"), words)
	})
}

// output waits for a job to succeed.
func (s shell) output(id string) string {
	s.t.Helper()
	s.allot("wait", id)
	return s.allot("logs", id)
}

// fetcher is a fetch command that runs a script in the shell's folder, with the URL's path as $1 and the folder to fill as $2.
func (s shell) fetcher(script string) string {
	s.write("fetch.sh", fmt.Sprintf("cd %q\n%s\n", s.dir, script))
	return "--fetch-command=sh " + s.path("fetch.sh") + " {path} {dest}"
}

func TestASecondJobLandsOnTheWarmNode(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	require.NoError(t, os.Mkdir(s.path("images"), 0o700))
	s.write("images/a", "one")
	up := s.up("--simulate-gpus", "3x2")
	const script = `echo $ALLOT_NODE $(cat $ALLOT_DATA_MY_SET/a)`

	// With the first two nodes taken, the data goes to the one that would otherwise be chosen last.
	blocker := s.submit(s.until("unblock"), "--gpus", "4")
	require.Equal(t, "n2 one", s.output(s.submit(script, "--data", "my-set=images")))
	s.write("unblock", "")
	s.allot("wait", blocker)
	require.Equal(t, "n0", s.output(s.submit("echo $ALLOT_NODE")))
	require.Equal(t, "n2 one", s.output(s.submit(script, "--data", "my-set=images")))
	require.Regexp(t, `n2 .*/images +- +cached`, s.allot("data"))

	require.Zero(t, up.end(syscall.SIGTERM))
	s.up()
	require.Equal(t, "n2 one", s.output(s.submit(script, "--data", "my-set=images")))

	s.write("images/a", "changed")
	id := s.submit(script, "--data", "my-set=images")
	require.Contains(t, s.output(id), " changed")
	require.Contains(t, s.allot("why", id), "must be staged anew: the source has changed")
	require.Zero(t, s.job(id).Preemptions)
}

func TestAFetchThatDiesHalfwayIsNeverUsed(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	flags := []string{"--simulate-gpus", "1x1", s.fetcher(`echo first > $2/$$
		[ -e hang ] && { echo > hanging; ` + s.until("never") + `; }
		[ -e mended ] || { echo connection reset >&2; exit 1; }
		echo second >> $2/$$`)}
	up := s.up(flags...)
	id := s.submit(`cat $ALLOT_DATA_D/*`, "--data", "d=store://bucket/set")
	s.awaitReason(id, api.WaitDataMissing, "connection reset")

	s.write("hang", "")
	s.awaitFile("hanging")
	up.end(syscall.SIGKILL)
	require.NoError(t, os.Rename(s.path("hang"), s.path("mended")))
	s.up(flags...)
	require.Equal(t, "first\nsecond", s.output(id))
	require.Equal(t, 1, s.job(id).Attempt)
}

func TestMissingDataIsAStatedReason(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.write("large", strings.Repeat("x", 3<<20))
	s.up("--simulate-gpus", "2x1", "--cache-size", "2M")
	late := s.submit(`cat $ALLOT_DATA_D`, "--data", "d=late")
	s.awaitReason(late, api.WaitDataMissing, "late does not exist")
	s.awaitReason(s.submit("true", "--data", "d=large"), api.WaitDataMissing, "larger than any cache: it takes at least 3M, and the largest holds 2M")
	s.awaitReason(s.submit("true", "--data", "d=s3://bucket/set"), api.WaitDataMissing, "fetch command")
	s.allot("wait", s.submit("true", "--gpus", "2"))

	s.write("late", "here now")
	require.Equal(t, "here now", s.output(late))
	require.Contains(t, s.try("submit", "--data", "d=s3://bucket/../x", "--", "true").stderr, "data[0].source")
}

func TestASourceHasNoMoreReadersThanItAllows(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.write("cluster.yaml", `data: {sources: [{prefix: "store://bucket", readers: 2}]}`)
	s.up("--simulate-gpus", "3x1", "--config", "cluster.yaml", s.fetcher(`touch reading.$$ $2/file
		ls reading.* | wc -l >> counts
		`+s.until("go")+`
		rm reading.$$`))
	gang := s.submit(`ls $ALLOT_DATA_D`, "--gpus", "3", "--data", "d=store://bucket/set")
	s.awaitReason(gang, api.WaitStaging, "store://bucket has as many readers as it may: n0, n1")
	rig.Eventually(t, "two nodes read", func() bool { return len(strings.Fields(s.read("counts"))) == 2 })
	s.allot("wait", s.submit("true", "--gpus", "3")) // staging holds no GPU
	reading, _ := filepath.Glob(s.path("reading.*"))
	require.Len(t, reading, 2)

	s.write("go", "")
	require.Equal(t, 3, strings.Count(s.output(gang), "file"))
	require.Len(t, strings.Fields(s.read("counts")), 3)
	require.NotContains(t, s.read("counts"), "3")
	require.Contains(t, s.try("submit", "--data", "d=/etc", "--", "true").stderr, "none of the cluster's data.sources")
}

func TestAReplicaFindsItsWeights(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.up(s.fetcher(`echo weights of $1 > $2/model`))
	s.write("service.yaml", fmt.Sprintf(`{name: chat, max: 1, drain: 0s, command: [sh, -c, %q], data: [{name: weights, source: "store://chat", version: v1}]}`,
		"cat $ALLOT_DATA_WEIGHTS/model > "+s.path("loaded")+"; "+s.until("never")))
	s.allot("service", "apply", "service.yaml")
	require.Equal(t, "weights of chat", s.awaitFile("loaded"))
}
