package faults

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// isolatedVariable names the binary to a test that runs in a network namespace of its own.
const isolatedVariable = "ALLOT_TEST_ISOLATED"

// hubAddress is the test's own on the bridge.
const hubAddress = "10.77.0.254"

// isolate runs the test again in a new network namespace, and is true there. Nothing is added to the machine's own.
func isolate(t *testing.T) bool {
	if os.Getenv(isolatedVariable) != "" {
		run(t, "sh", "-ec", "ip link set lo up; ip link add hub type bridge; ip address add "+hubAddress+"/24 dev hub; ip link set hub up")
		return true
	}
	trial := exec.Command("sh", "-ec", "nsenter --version; ip link add hub type bridge; nft add table inet trial")
	trial.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	if output, err := trial.CombinedOutput(); err != nil {
		require.False(t, os.Getenv("CI") != "" && os.Getuid() == 0, "%v: %s", err, output)
		t.Skipf("it needs root, iproute2 and nftables: %v: %s", err, output)
	}
	again := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	again.Env = append(os.Environ(), isolatedVariable+"="+binary)
	again.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL}
	output, err := again.CombinedOutput()
	t.Log(string(output))
	require.NoError(t, err)
	return false
}

func run(t *testing.T, args ...string) string {
	t.Helper()
	output, err := exec.Command(args[0], args[1:]...).CombinedOutput()
	require.NoError(t, err, "%v: %s", args, output)
	return string(output)
}

// machine is a network namespace on the bridge.
type machine struct {
	t       *testing.T
	address string
	holder  string // the process that keeps it
}

func newMachine(t *testing.T, n int) *machine {
	holder := exec.Command("sleep", "infinity")
	holder.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL}
	require.NoError(t, holder.Start())
	t.Cleanup(func() { _, _ = holder.Process.Kill(), holder.Wait() })
	m := &machine{t, fmt.Sprint("10.77.0.", n), strconv.Itoa(holder.Process.Pid)}
	run(t, "sh", "-ec", fmt.Sprintf("ip link add port%d master hub up type veth peer name eth0 netns %s", n, m.holder))
	run(t, m.command("sh", "-ec", "ip link set lo up; ip address add "+m.address+"/24 dev eth0; ip link set eth0 up")...)
	return m
}

func (m *machine) command(args ...string) []string {
	return slices.Concat([]string{"nsenter", "--net", "--target", m.holder}, args)
}

// filter replaces the rules for what comes in and what goes out.
func (m *machine) filter(in, out string) {
	run(m.t, m.command("nft", fmt.Sprintf(
		"flush ruleset; table inet test { chain in { type filter hook input priority 0; %s }; chain out { type filter hook output priority 0; %s }; }", in, out))...)
}

// cutFrom loses all that passes between it and some addresses, without a word to either side.
func (m *machine) cutFrom(addresses ...string) {
	set := "{ " + strings.Join(addresses, ", ") + " }"
	m.filter("ip saddr "+set+" drop;", "ip daddr "+set+" drop;")
}

// refuse ends the connections of a client's address to NATS, and takes no new ones.
func (m *machine) refuse(addresses ...string) {
	m.filter("ip saddr { "+strings.Join(addresses, ", ")+" } tcp dport 4222 reject with tcp reset;", "")
}

func (m *machine) heal() { m.filter("", "") }

// sockets counts its open connections to NATS on another.
func (m *machine) sockets(to *machine) int {
	return strings.Count(run(m.t, m.command("ss", "-Htn", "state", "established", "dst", to.address+":4222")...), "\n")
}
