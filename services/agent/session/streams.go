package session

import (
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"github.com/creack/pty"
	"golang.org/x/crypto/ssh"
	"golang.org/x/sys/unix"

	"github.com/allotproject/allot/services/agent/supervisor"
)

// quiet is how long a terminal is still read after its command's end. What was left in the background holds it open.
const quiet = 500 * time.Millisecond

// streams are the agent's ends of a command's standard streams: a terminal, or else three pipes.
type streams struct{ terminal, stdin, stdout, stderr *os.File }

func (s *streams) openPipes(guest *supervisor.Guest) error {
	var errs [3]error
	guest.Stdin, s.stdin, errs[0] = os.Pipe()
	s.stdout, guest.Stdout, errs[1] = os.Pipe()
	s.stderr, guest.Stderr, errs[2] = os.Pipe()
	return errors.Join(errs[:]...)
}

func (s *streams) openTerminal(guest *supervisor.Guest, request terminalRequest) error {
	near, far, err := pty.Open()
	if err != nil {
		return err
	}
	defer near.Close()
	guest.Stdin, guest.Stdout, guest.Stderr = far, far, far
	guest.Terminal, guest.Env = true, []string{"TERM=" + request.Term}
	if s.terminal, err = interruptible(near); err != nil {
		return err
	}
	return s.resize(request.Columns, request.Rows)
}

// interruptible copies a file so that deadlines and closing end a read, which they do not for one from [pty.Open].
func interruptible(file *os.File) (*os.File, error) {
	copied, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	err = unix.SetNonblock(copied, true)
	return os.NewFile(uintptr(copied), file.Name()), err
}

func (s *streams) resize(columns, rows uint32) error {
	return pty.Setsize(s.terminal, &pty.Winsize{Cols: uint16(columns), Rows: uint16(rows)})
}

func (s *streams) feed(input io.Reader) {
	if s.terminal == nil {
		_, _ = io.Copy(s.stdin, input)
		s.stdin.Close()
		return
	}
	const endOfFile = "\x04" // as typed; closing a terminal would hang it up
	_, _ = io.Copy(s.terminal, input)
	_, _ = s.terminal.WriteString(endOfFile)
}

// relay passes on the output. Once the command has exited, drained waits for the rest of it.
func (s *streams) relay(channel ssh.Channel, exited <-chan struct{}) (drained func()) {
	var copying sync.WaitGroup
	if s.terminal == nil {
		copying.Go(func() { _, _ = io.Copy(channel, s.stdout) })
		copying.Go(func() { _, _ = io.Copy(channel.Stderr(), s.stderr) })
	} else {
		copying.Go(func() { _, _ = io.Copy(channel, untilQuiet{s.terminal, exited}) })
	}
	return copying.Wait
}

// untilQuiet reads a terminal until a read that began after the command's exit finds nothing.
type untilQuiet struct {
	terminal *os.File
	exited   <-chan struct{}
}

func (u untilQuiet) Read(p []byte) (int, error) {
	for last := false; ; {
		select {
		case <-u.exited:
			last = true
		default:
		}
		_ = u.terminal.SetReadDeadline(time.Now().Add(quiet))
		if n, err := u.terminal.Read(p); last || !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
	}
}

func (s *streams) close() { closeAll(s.terminal, s.stdin, s.stdout, s.stderr) }

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close() // harmless if it is nil or closed
	}
}
