package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/test/rig"
)

func TestARestoredClusterHasTheSamePastAndGoesOn(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	first := s.up("--simulate-gpus", "1x2")
	done := s.submit("echo kept")
	s.allot("wait", done)
	running := s.submit(`echo "$ALLOT_ATTEMPT $SECRET" > out; `+s.until("go"), "--gpus", "2", "--env", "SECRET=s3cret")
	s.awaitFile("out")
	waiting := s.submit("true")
	bill, past := s.allot("usage", "--job", done, "--json"), s.allot("why", done, "--json")

	assert.Contains(t, s.allot("backup", "--output", "backup.zip"), "events")
	info, err := os.Stat(s.path("backup.zip"))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
	first.end(syscall.SIGTERM)
	assert.Contains(t, s.try("restore", "backup.zip", "--data", "data").stderr, "there is a log here already")

	s.allot("restore", "backup.zip", "--data", "new")
	assert.Contains(t, s.allot("log", "verify", "--data", "new"), "of 3 jobs, of which 1 run and 1 wait")
	s = s.with("ALLOT_DATA=" + s.path("new"))
	s.write("go", "")
	s.up("--simulate-gpus", "1x2")
	s.allot("wait", running)
	s.allot("wait", waiting)
	assert.Equal(t, "2 s3cret\n", s.read("out"))
	assert.Equal(t, "kept", s.allot("logs", done))
	assert.Equal(t, bill, s.allot("usage", "--job", done, "--json"))
	assert.Equal(t, past, s.allot("why", done, "--json"))
	assert.Equal(t, "4", s.submit("true"))
	assert.Contains(t, s.allot("log", "verify"), "The log is whole")
}

func TestABrokenBackupIsRefusedBeforeAnythingIsWritten(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.up("--simulate-gpus", "1x1")
	s.allot("backup", "good.zip")
	good := s.read("good.zip")
	for content, cause := range map[string]string{
		good[:len(good)/2]:                "is cut short",
		good[:80] + "damaged" + good[87:]: "its copy of ALLOT_ENV is damaged",
	} {
		s.write("bad.zip", content)
		assert.Contains(t, s.try("restore", "bad.zip", "--data", "new").stderr, cause)
		assert.NoDirExists(t, s.path("new"))
	}
}

func TestABackupGoesIntoAnOutsideServerByItsCredentialFile(t *testing.T) {
	t.Parallel()
	stored, err := filepath.Abs("testdata/backup-format-2.zip")
	require.NoError(t, err)
	d := deploy(t, 1, "--tls")
	d.allot("restore", stored)
	assert.Contains(t, d.allot("log", "verify"), "41 events in format 2")
}

func TestAnInterruptedBackupLeavesNoFile(t *testing.T) {
	t.Parallel()
	d := deploy(t, 1)
	d.serve("solver") // which creates the stores. Without admission, the backup waits for this request's answer.
	_, err := dialBare(t, adminURL(d.shell)).Request(api.SubmitSubject("admin"), []byte("{}"), rig.Patience)
	require.NoError(t, err)
	files := func() []string {
		found, _ := filepath.Glob(d.path("*backup.zip*"))
		return found
	}
	backup := d.start("backup", "backup.zip")
	rig.Eventually(t, "the file is begun", func() bool { return len(files()) > 0 })
	assert.Equal(t, 1, backup.end(syscall.SIGINT))
	assert.Empty(t, files())
}

func TestTheLogShowsWhoChangedWhat(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.write("cluster.yaml", "teams: [{name: lab, members: [ada]}]")
	s.up("--simulate-gpus", "1x1", "--config", "cluster.yaml")
	ada := s.with(s.awaitFile("data/users/ada.env"))
	s.submit("true", "--hold")
	s.allot("cancel", ada.submit("true", "--hold"))

	assert.Regexp(t, `^ *\d+ .* admin +cluster.configured .*"members":\["ada"\]`, s.allot("log", "show", "--type", "cluster.*"))
	assert.Regexp(t, `(?s)ada +job.admitted .*admin +job.cancelling`, s.allot("log", "show", "--job", "2"))
	assert.Equal(t, api.JobID(2), asJSON[struct{ Job api.JobID }](s, "log", "show", "--user", "ada").Job)
	assert.Contains(t, ada.try("log", "show").stderr, "only an administrator")
	assert.Contains(t, ada.try("backup", "stolen.zip").stderr, "only an administrator")
	assert.NoFileExists(t, s.path("stolen.zip"))
}

func TestFinishedJobsAreListedFromTheArchive(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	up := s.up("--simulate-gpus", "1x1")
	for _, name := range []string{"a[1]", "held", "b"} {
		if id := s.submit("true", "--name", name, "--hold", "--label", "name="+name); name != "held" {
			s.allot("cancel", id)
			s.try("wait", id)
		}
	}
	names := func(flags ...string) (names []string) {
		for _, job := range asJSON[[]api.Job](s, append([]string{"jobs", "--all"}, flags...)...) {
			names = append(names, job.Name)
		}
		return names
	}
	for _, damage := range []func(){func() {}, func() { s.write("data/gateway/jobs-1.db", "damaged") }} {
		up.end(syscall.SIGTERM)
		damage()
		up = s.up()
		assert.Equal(t, []string{"a[1]", "held", "b"}, names())
		assert.Equal(t, []string{"a[1]"}, names("--name", "a[?]"))
		assert.Equal(t, []string{"b"}, names("--label", "name=b"))
		assert.Equal(t, api.Cancelled, s.job("3").State)
	}
}

// Never rewrite the file: a new layout or format gets its own.
func TestAStoredBackupOpensWhole(t *testing.T) {
	t.Parallel()
	stored, err := filepath.Abs("testdata/backup-format-2.zip")
	require.NoError(t, err)
	s := newShell(t)
	s.allot("restore", stored, "--data", "data")
	assert.Contains(t, s.allot("log", "verify", "--data", "data"), "41 events in format 2")
	s.up("--simulate-gpus", "1x2")
	assert.Equal(t, "0.452", asJSON[[]api.UsageRow](s, "usage", "--job", "2", "--month", "2026-12")[0].Cost.String())
	assert.Contains(t, s.allot("statement", "2026-12"), "goodwill")
	s.allot("release", "4")
	s.allot("wait", "4") // which tests its environment
}

func TestALogFromANewerReleaseIsRefused(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	up := s.up("--simulate-gpus", "1x1")
	conn, err := nats.Connect(strings.TrimPrefix(s.awaitFile("data/users/_services.env"), "ALLOT_URL="))
	require.NoError(t, err)
	defer conn.Close()
	require.NoError(t, conn.Publish("allotlog.solver.events.new.thing", []byte(`{"type": "new.thing", "v": 1000}`)))
	assert.Equal(t, 1, up.wait())
	for _, args := range [][]string{{"up", "--nats-port", "0", "--http-port", "0"}, {"log", "verify", "--data", "data"}} {
		assert.Contains(t, s.try(args...).stderr, "written by a newer allot; upgrade this one (format 1000")
	}
}
