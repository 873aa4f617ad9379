// Package e2e tests the real binary, as users run it.
package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/test/rig"
)

var binary string

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == replicaRole {
		serveAsReplica(os.Args[2])
		return
	}
	rig.Main(m, &binary)
}

// shell is where a user types: a working directory, and an environment that points at one cluster.
type shell struct {
	t   *testing.T
	dir string
	env []string
	// account runs the daemons, if it is set.
	account *syscall.Credential
}

func newShell(t *testing.T) shell {
	dir := t.TempDir()
	// Members' jobs have other accounts.
	require.NoError(t, os.Chmod(filepath.Dir(dir), 0o755))
	require.NoError(t, os.Chmod(dir, 0o777))
	return shell{t: t, dir: dir, env: append(os.Environ(),
		"GORACE=atexit_sleep_ms=0 halt_on_error=1", "ALLOT_URL=", "ALLOT_CREDENTIAL=", "ALLOT_CA=", "XDG_CONFIG_HOME="+dir, "ALLOT_DATA="+filepath.Join(dir, "data"),
		"ALLOT_NVML_LIBRARY="+filepath.Join(dir, "no-driver"))}
}

func (s shell) with(variable string) shell {
	s.env = append(slices.Clone(s.env), variable)
	return s
}

type result struct {
	stdout, stderr string
	status         int
}

func (s shell) try(args ...string) result {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), rig.Patience)
	defer cancel()
	var stdout, stderr strings.Builder
	command := exec.CommandContext(ctx, binary, args...)
	command.Dir, command.Env, command.Stdout, command.Stderr = s.dir, s.env, &stdout, &stderr
	err := command.Run()
	require.NoError(s.t, ctx.Err(), "allot %v", args)
	require.NotNil(s.t, command.ProcessState, "%v", err)
	return result{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

// allot runs a command that must succeed.
func (s shell) allot(args ...string) string {
	s.t.Helper()
	r := s.try(args...)
	require.Zero(s.t, r.status, "allot %v: %s", args, r.stderr)
	return strings.TrimSpace(r.stdout)
}

// submit runs a shell script as a job, and returns its id.
func (s shell) submit(script string, flags ...string) string {
	s.t.Helper()
	return s.allot(slices.Concat([]string{"submit"}, flags, []string{"--", "sh", "-c", script})...)
}

func asJSON[T any](s shell, args ...string) (value T) {
	s.t.Helper()
	require.NoError(s.t, json.Unmarshal([]byte(s.allot(append(args, "--json")...)), &value))
	return value
}

func (s shell) job(id string) api.Job { return asJSON[api.Job](s, "status", id) }

func (s shell) path(name string) string { return filepath.Join(s.dir, name) }

func (s shell) write(name, content string) {
	require.NoError(s.t, os.WriteFile(s.path(name), []byte(content), 0o600))
}

func (s shell) read(name string) string {
	content, _ := os.ReadFile(s.path(name))
	return string(content)
}

// awaitFile waits for a job to write a whole line, and returns it.
func (s shell) awaitFile(name string) string {
	s.t.Helper()
	rig.Eventually(s.t, name+" is written", func() bool { return strings.HasSuffix(s.read(name), "\n") })
	return strings.TrimSpace(s.read(name))
}

// until is a script that blocks until the test writes a file, or has ended and removed its folder.
func (s shell) until(name string) string {
	return fmt.Sprintf("until [ -e %q ] || [ ! -d %q ]; do sleep 0.05; done", s.path(name), s.dir)
}

// daemon is a command that runs in the background.
type daemon struct {
	t       *testing.T
	command *exec.Cmd
	exited  chan struct{}
	rig.Output
}

func (s shell) start(args ...string) *daemon {
	d := &daemon{t: s.t, command: exec.Command(binary, args...), exited: make(chan struct{})}
	d.command.Dir, d.command.Env, d.command.Stdout, d.command.Stderr = s.dir, s.env, d, d
	d.command.SysProcAttr = &syscall.SysProcAttr{Credential: s.account}
	require.NoError(s.t, d.command.Start())
	go func() {
		_ = d.command.Wait()
		close(d.exited)
	}()
	s.t.Cleanup(func() {
		// The second signal spares "allot up" the jobs' grace.
		_ = d.command.Process.Signal(syscall.SIGTERM)
		if args[0] == "up" {
			_ = d.command.Process.Signal(syscall.SIGINT)
		}
		d.wait()
		if s.t.Failed() || strings.Contains(d.Text(), "DATA RACE") {
			s.t.Errorf("allot %v said:\n%s", args, d.Text())
		}
	})
	return d
}

func (d *daemon) awaitText(text string) {
	d.t.Helper()
	rig.Eventually(d.t, "it says "+text, func() bool {
		select {
		case <-d.exited:
			require.Contains(d.t, d.Text(), text)
		default:
		}
		return strings.Contains(d.Text(), text)
	})
}

// end sends a signal and returns the exit status.
func (d *daemon) end(signal syscall.Signal) int {
	require.NoError(d.t, d.command.Process.Signal(signal))
	return d.wait()
}

func (d *daemon) wait() int {
	select {
	case <-d.exited:
	case <-time.After(rig.Patience):
		_ = d.command.Process.Signal(syscall.SIGQUIT)
		<-d.exited
		d.t.Error("it did not exit")
	}
	return d.command.ProcessState.ExitCode()
}

// up starts a cluster in the shell's default data folder.
func (s shell) up(flags ...string) *daemon {
	s.t.Helper()
	d := s.start(append([]string{"up", "--nats-port", "0", "--http-port", "0"}, flags...)...)
	d.awaitText("allot is ready")
	return d
}

func (s shell) url() string { return strings.TrimPrefix(s.awaitFile("data/env"), "ALLOT_URL=") }

func alive(t *testing.T, pid string) bool {
	require.NotEmpty(t, pid)
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	return err == nil && !strings.Contains(string(stat), ") Z ")
}
