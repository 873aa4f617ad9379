// Package faults breaks a cluster of real processes while jobs flow through it.
package faults

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/test/rig"
)

var binary string

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == serverRole {
		serveNATS(os.Args[2])
		return
	}
	if binary = os.Getenv(isolatedVariable); binary != "" {
		m.Run()
		return
	}
	rig.Main(m, &binary)
}

// process is a command that can be killed and started again.
type process struct {
	t    *testing.T
	name string
	args []string
	url  string

	command *exec.Cmd
	exited  chan struct{}

	output rig.Output
	mark   int // where the output of this run begins
}

func newProcess(t *testing.T, name, url string, args ...string) *process {
	p := &process{t: t, name: name, url: url, args: args}
	t.Cleanup(func() {
		p.kill()
		if text := p.output.Text(); t.Failed() {
			t.Logf("%s said:\n%s", name, text[max(0, len(text)-4000):])
		}
	})
	return p
}

func (p *process) start() {
	p.forget()
	command, exited := exec.Command(p.args[0], p.args[1:]...), make(chan struct{})
	command.Env = append(os.Environ(), "GORACE=halt_on_error=1", "ALLOT_REPLICAS=", "ALLOT_URL="+p.url)
	command.Stdout, command.Stderr, command.WaitDelay = &p.output, &p.output, time.Second
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	require.NoError(p.t, command.Start())
	p.command, p.exited = command, exited
	go func() {
		_ = command.Wait()
		close(exited)
	}()
}

// kill also finds out whether it had died by itself, which no fault may make it do.
func (p *process) kill() {
	if p.command == nil {
		return
	}
	p.signal(syscall.SIGKILL)
	<-p.exited
	if state := p.command.ProcessState; state.Exited() {
		p.t.Errorf("%s had ended with %s", p.name, state)
	}
	p.command = nil
}

func (p *process) signal(signal syscall.Signal) { _ = p.command.Process.Signal(signal) }

// forget makes text start from here.
func (p *process) forget() { p.mark = len(p.output.Text()) }

func (p *process) text() string { return p.output.Text()[p.mark:] }

func (p *process) await(text string) {
	p.t.Helper()
	rig.Eventually(p.t, p.name+" says "+text, func() bool {
		select {
		case <-p.exited:
			p.t.Fatal(p.name, "has ended")
		default:
		}
		return strings.Contains(p.text(), text)
	})
}

func (p *process) leads() bool {
	text := p.text()
	return strings.LastIndex(text, "deciding") > strings.LastIndex(text, "standing by")
}
