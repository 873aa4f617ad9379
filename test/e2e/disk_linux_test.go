package e2e

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/test/rig"
)

// smallDisk is a file system of the test's own.
type smallDisk struct {
	t   *testing.T
	dir string
}

func (s shell) smallDisk(name string) smallDisk {
	d := smallDisk{s.t, s.path(name)}
	require.NoError(s.t, os.MkdirAll(d.dir, 0o700))
	if err := unix.Mount("tmpfs", d.dir, "tmpfs", 0, "size=32m,mode=700"); err != nil {
		s.t.Skip("cannot mount a small disk:", err)
	}
	s.t.Cleanup(func() { require.NoError(s.t, unix.Unmount(d.dir, unix.MNT_DETACH)) })
	return d
}

// fill takes what has come free since the last time, too.
func (d smallDisk) fill() {
	ballast, err := os.OpenFile(d.dir+"/ballast", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	require.NoError(d.t, err)
	defer ballast.Close()
	_, err = ballast.Write(make([]byte, 32<<20))
	require.ErrorIs(d.t, err, unix.ENOSPC)
}

func (d smallDisk) free() { require.NoError(d.t, os.Remove(d.dir+"/ballast")) }

// bulky is a script too long for what is left of a file's last page.
func bulky(script string) string { return script + " #" + strings.Repeat("x", 20_000) }

func TestUpOutlivesAFullDisk(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	disk := s.smallDisk("data")
	up := s.up("--simulate-gpus", "1x4")
	ready := asJSON[api.Session](s, "whoami").Console + "/readyz"
	through := s.submit("echo before; echo $$ >> through; " + s.until("ends0.go") + "; seq 5000; " + s.until("go") + "; echo after")
	pid := s.awaitFile("through")
	follower := s.start("logs", "--follow", through)
	follower.awaitText("before")

	for round := range 2 {
		name := fmt.Sprint("ends", round)
		ends := s.submit("echo $$ >> " + name + "; " + s.until(name+".go") + "; exit 7")
		s.awaitFile(name)
		disk.fill()
		waiting := s.start("run", "--", "sh", "-c", bulky("echo hello; echo >> ran"))
		rig.Eventually(t, "it is unready", func() bool { return strings.Contains(s.try("probe", ready).stderr, "no space left on device") })
		assert.Equal(t, api.Running, s.job(through).State, "questions are still answered")
		s.write(name+".go", "")
		rig.Eventually(t, "a job ends meanwhile", func() bool { return !alive(t, s.awaitFile(name)) })

		disk.free()
		require.Zero(t, waiting.wait(), waiting.Text())
		assert.Contains(t, waiting.Text(), "hello\n")
		assert.Equal(t, 7, s.try("wait", ends).status)
		awaitProbe(t, ready, "ok")
	}
	assert.Equal(t, "\n\n", s.read("ran"), "each request that waited was acted on once")
	s.write("go", "")
	require.Zero(t, follower.wait())
	assert.Contains(t, follower.Text(), "after\n")
	lines := strings.Split(s.allot("logs", through), "\n")
	require.Len(t, lines, 5002, "what it printed while the disk was full is kept")
	assert.Equal(t, []string{"5000", "after"}, lines[5000:])
	assert.Equal(t, pid, s.awaitFile("through"))
	jobs, usage := s.allot("jobs", "--all", "--json"), s.allot("usage", "--by", "job", "--json")

	// What it could not save on its way down is rebuilt.
	disk.fill()
	up.end(syscall.SIGTERM)
	disk.free()
	s.up()
	assert.JSONEq(t, jobs, s.allot("jobs", "--all", "--json"))
	assert.JSONEq(t, usage, s.allot("usage", "--by", "job", "--json"))
	s.allot("log", "verify")
}

func TestServicesAreUnreadyWhileAnOutsideServerRefusesWrites(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	disk := s.smallDisk("store")
	d := deploy(t, 1, "--store-dir", disk.dir).serveAll()
	ready := d.serveReady("solver", "--credential", "secrets/solver/env") + "/readyz"

	disk.fill()
	waiting := d.start("submit", "--", "sh", "-c", bulky("true"))
	rig.Eventually(t, "it is unready", func() bool { return strings.Contains(s.try("probe", ready).stderr, "no space left on device") })
	disk.free()
	assert.Contains(t, s.try("probe", ready).stderr, "restarted", "room alone does not help a lone server")
	d.servers[0].stop()
	d.servers[0].start()
	awaitProbe(t, ready, "ok")
	require.Zero(t, waiting.wait(), waiting.Text())
}
