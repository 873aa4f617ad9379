package e2e

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"math"
	"net"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/test/rig"
)

func TestEnteringAJob(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.write("cluster.yaml", strings.Replace(twoTeams, "count: 1, gpus: 8", "count: 2, gpus: 4", 1))
	s.up("--config", "cluster.yaml")
	ada, bob := s.as("ada"), s.as("bob")
	id := ada.submit("echo > started$ALLOT_NODE_RANK; "+s.until("go"), "--gpus", "8")
	s.awaitFile("started0")
	s.awaitFile("started1")

	r := ada.try("exec", id, "--rank", "1", "--", "sh", "-c", `echo $ALLOT_JOB_ID $ALLOT_NODE_RANK "$1" >&2; exit 3`, "sh", "a 'b'")
	assert.Equal(t, result{stderr: id + " 1 a 'b'\n", status: 3}, r)
	assert.Equal(t, s.dir, s.allot("exec", id, "--", "pwd"), "an administrator may too")
	assert.Contains(t, bob.try("exec", id, "--", "true").stderr, "only they or an administrator")
	assert.Contains(t, ada.try("exec", id, "--rank", "2", "--", "true").stderr, "has no rank 2")
	r = ada.try("exec", id, "--", "pyhton")
	assert.Equal(t, 127, r.status)
	assert.Contains(t, r.stderr, "command not found: pyhton")

	checkLargeTransfer(ada, id)
	checkSignalsReachTheCommand(ada, id)
	checkTerminal(ada, id)
	checkTunnelsArePrivate(bob)
	forwarder := checkForwarding(ada, id)

	guest := ada.start("exec", id, "--", "sh", "-c", "echo here; "+s.until("never"))
	guest.awaitText("here")
	s.write("go", "")
	assert.Equal(t, 137, guest.wait())
	assert.Equal(t, 1, forwarder.wait())
	assert.Contains(t, forwarder.Text(), "attempt has ended")
	ada.allot("wait", id)
	assert.Contains(t, ada.try("shell", id).stderr, "has finished")
}

// noise is several times what a tunnel holds at once.
func noise() []byte {
	data := make([]byte, 6<<20)
	_, _ = rand.Read(data)
	return data
}

func checkLargeTransfer(s shell, id string) {
	sent := noise()
	command := exec.CommandContext(s.t.Context(), binary, "exec", id, "--", "cat")
	var said strings.Builder
	command.Env, command.Stdin, command.Stderr = s.with("ALLOT_URL="+unreliable(s)).env, bytes.NewReader(sent), &said
	got, err := command.Output()
	require.NoError(s.t, err, said.String())
	assert.Contains(s.t, said.String(), "Lost the connection")
	assert.True(s.t, bytes.Equal(sent, got), "got %d of %d bytes", len(got), len(sent))
}

// unreliable is a URL of the cluster whose first connection breaks in the middle of a message.
func unreliable(s shell) string {
	server, err := url.Parse(s.url())
	require.NoError(s.t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(s.t, err)
	s.t.Cleanup(func() { listener.Close() })
	relay := func(to, from net.Conn, limit int64) {
		_, _ = io.CopyN(to, from, limit)
		to.Close()
		from.Close()
	}
	go func() {
		for limit := int64(1 << 20); ; limit = math.MaxInt64 {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			if upstream, err := net.Dial("tcp", server.Host); err == nil {
				go relay(upstream, client, limit)
				go relay(client, upstream, limit)
			}
		}
	}()
	return strings.Replace(s.url(), server.Host, listener.Addr().String(), 1)
}

func checkSignalsReachTheCommand(s shell, id string) {
	interrupted := s.start("exec", id, "--", "sh", "-c", "trap 'exit 9' INT; echo ready; "+s.until("never"))
	interrupted.awaitText("ready")
	assert.Equal(s.t, 9, interrupted.end(syscall.SIGINT))

	abandoned := s.start("exec", id, "--", "sh", "-c", "echo $$ > guest; "+s.until("never"))
	pid := s.awaitFile("guest")
	abandoned.end(syscall.SIGTERM)
	rig.Eventually(s.t, "the abandoned command is gone", func() bool { return !alive(s.t, pid) })
}

func checkTerminal(s shell, id string) {
	screen := &daemon{t: s.t, command: exec.CommandContext(s.t.Context(), binary, "shell", id), exited: make(chan struct{})}
	screen.command.Env = s.with("TERM=vt100").env
	keys, err := pty.StartWithSize(screen.command, &pty.Winsize{Rows: 30, Cols: 100})
	require.NoError(s.t, err)
	defer keys.Close()
	go func() {
		_, _ = io.Copy(screen, keys)
		_ = screen.command.Wait()
		close(screen.exited)
	}()
	fmt.Fprintln(keys, "unset HISTFILE; echo $TERM $(stty size)")
	screen.awaitText("vt100 30 100")

	require.NoError(s.t, pty.Setsize(keys, &pty.Winsize{Rows: 40, Cols: 120}))
	fmt.Fprintln(keys, `sh -c 'until [ "$(stty size)" = "40 120" ]; do sleep 0.05; done; echo re""sized; exec sleep 600'`)
	screen.awaitText("resized")
	fmt.Fprint(keys, "\x03")
	screen.awaitText("^C")
	fmt.Fprintln(keys, "exit $(($? - 100))")
	assert.Equal(s.t, 30, screen.wait(), "Ctrl-C ends sleep with 130, and not the shell:\n%s", screen.Text())
}

func checkTunnelsArePrivate(bob shell) {
	denials := make(chan error, 8)
	conn, err := nats.Connect(strings.TrimPrefix(bob.awaitFile("data/users/bob.env"), "ALLOT_URL="),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { denials <- err }))
	require.NoError(bob.t, err)
	defer conn.Close()
	denied := func(subject string) {
		rig.Eventually(bob.t, subject+" is denied", func() bool { return len(denials) > 0 })
		assert.ErrorContains(bob.t, <-denials, subject)
	}
	for _, subject := range []string{"allottunnel.ada.*.out", "allottunnel.*.*.in", "allotnode.n0.open"} {
		_, err := conn.SubscribeSync(subject)
		require.NoError(bob.t, err)
		denied(subject)
	}
	for _, subject := range []string{"allottunnel.ada.X.in", "allottunnel.ada.X.out", "allotnode.n0.open"} {
		require.NoError(bob.t, conn.Publish(subject, nil))
		denied(subject)
	}
}

// With this variable set, the test binary is the server that checkForwarding runs inside a job.
const echoVariable = "E2E_ECHO_SERVER"

func init() {
	if os.Getenv(echoVariable) == "" {
		return
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	fmt.Println(listener.Addr().(*net.TCPAddr).Port)
	for {
		if conn, err := listener.Accept(); err == nil {
			_, _ = io.Copy(conn, conn)
			conn.Close()
		}
	}
}

func checkForwarding(s shell, id string) *daemon {
	foreign, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(s.t, err)
	defer foreign.Close()
	refused, _ := s.forward(id, fmt.Sprint(foreign.Addr().(*net.TCPAddr).Port))
	refused.awaitText("does not belong to the job")
	assert.Zero(s.t, refused.end(syscall.SIGINT))

	self, err := os.Executable()
	require.NoError(s.t, err)
	require.NoError(s.t, exec.Command("cp", self, s.path("echo")).Run()) // a member's job has a /tmp of its own
	server := s.start("exec", id, "--", "env", echoVariable+"=1", "./echo")
	server.awaitText("\n")
	forwarder, conn := s.forward(id, strings.TrimSpace(server.Text()))
	sent := noise()
	go func() {
		_, _ = conn.Write(sent)
		_ = conn.(*net.TCPConn).CloseWrite()
	}()
	got, err := io.ReadAll(conn)
	require.NoError(s.t, err)
	assert.True(s.t, bytes.Equal(sent, got), "got %d of %d bytes", len(got), len(sent))
	return forwarder
}

func (s shell) forward(id, port string) (*daemon, net.Conn) {
	d := s.start("forward", id, "0:"+port)
	d.awaitText("of job " + id)
	conn, err := net.Dial("tcp", regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(d.Text()))
	require.NoError(s.t, err)
	s.t.Cleanup(func() { conn.Close() })
	return d, conn
}
