// Package supervisor runs one attempt's command on one node, in a small process that outlives the agent.
//
// All that the two share is the attempt's folder. The supervisor listens on a socket there for as long as it lives,
// and leaves the exit status there before it ends, so any later agent can pick up where the last one stopped.
package supervisor

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/signals"
	"github.com/allotproject/allot/pkg/api"
)

// Command is the hidden subcommand that must call [Main].
const Command = "supervise"

// listenerFD is where the supervisor inherits its socket, so that it is reachable from the instant it exists.
const listenerFD = 3

// stragglerPause separates sweeps for processes that outlive the command.
const stragglerPause = 20 * time.Millisecond

// Launch is what to run.
type Launch struct {
	Command []string
	Dir     string
	// Env adds to the environment that the supervisor inherits.
	Env []string
	// Notice is given if the supervisor itself is told to stop, as when the machine shuts down.
	Notice api.Notice
}

// Main is the whole life of a supervisor.
func Main(folder Folder) error {
	runtime.LockOSThread() // the command is killed when the thread that started it ends
	inherited := os.NewFile(listenerFD, "listener")
	listener, err := net.FileListener(inherited)
	if err != nil {
		return fmt.Errorf("only an agent can start a supervisor: %w", err)
	}
	inherited.Close()

	launch, err := readJSON[Launch](folder.path(launchFile))
	if err != nil {
		return err
	}
	// From here on the attempt counts as having run, even if the machine loses power.
	if err := writeJSON(folder.path(pidFile), os.Getpid()); err != nil {
		return err
	}
	exit := supervise(folder, launch, listener)
	exit.At = time.Now().UTC()
	return folder.RecordExit(exit)
}

func supervise(folder Folder, launch Launch, listener net.Listener) event.Exit {
	// Catching a signal also undoes its being ignored, as under nohup, which the command would inherit.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGQUIT)
	shutdown := make(chan os.Signal, 1)
	signal.Notify(shutdown, syscall.SIGTERM, syscall.SIGINT)

	output, err := os.OpenFile(folder.Output(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return event.Exit{Fault: true, Detail: err.Error()}
	}
	defer output.Close()
	command, failure := start(folder, launch, output)
	if command == nil {
		fmt.Fprintln(output, "allot:", failure.Detail)
		return failure
	}
	notices := make(chan api.Notice)
	go serve(listener, notices)
	var shuttingDown atomic.Bool
	go func() {
		<-shutdown
		shuttingDown.Store(true)
		notices <- launch.Notice
	}()
	exit := await(command.Process.Pid, notices)
	exit.Shutdown = exit.Stopped && shuttingDown.Load()
	return exit
}

// start returns either the running command or why there is none, with the statuses that shells use.
func start(folder Folder, launch Launch, output *os.File) (*exec.Cmd, event.Exit) {
	const cannotRun, notFound = 126, 127
	if err := os.Chdir(launch.Dir); err != nil {
		return nil, event.Exit{Code: cannotRun, Detail: fmt.Sprintf("cannot enter the working directory %.200s: %v", launch.Dir, errors.Unwrap(err))}
	}
	adoptOrphans()
	command := exec.Command(launch.Command[0], launch.Command[1:]...)
	command.Env = append(append(os.Environ(), launch.Env...), "PWD="+launch.Dir, folder.marker())
	command.Stdout, command.Stderr = output, output
	command.SysProcAttr = commandAttributes()

	switch err := command.Start(); {
	case err == nil:
		return command, event.Exit{}
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		return nil, event.Exit{Code: notFound, Detail: fmt.Sprintf("command not found: %.200s", launch.Command[0])}
	default:
		starved := errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.ENOMEM)
		return nil, event.Exit{Code: cannotRun, Fault: starved, Detail: fmt.Sprintf("cannot run %.200s: %v", filepath.Base(launch.Command[0]), errors.Unwrap(err))}
	}
}

// await carries out notices until the command and all that it started are gone.
func await(pid int, notices <-chan api.Notice) (exit event.Exit) {
	ended, gone := make(chan syscall.WaitStatus), make(chan struct{})
	go reap(pid, ended, gone)

	var deadline time.Time
	var graceOver <-chan time.Time
	for over := false; ; {
		select {
		case notice := <-notices:
			if number, known := signals.Lookup(notice.Signal); known && !exit.Stopped && !over {
				exit.Stopped = true
				_ = syscall.Kill(-pid, number)
			}
			if by := time.Now().Add(notice.Grace.Std()); deadline.IsZero() || by.Before(deadline) {
				deadline, graceOver = by, time.After(notice.Grace.Std())
			}
		case status := <-ended:
			over, exit.Code = true, status.ExitStatus()
			if status.Signaled() {
				exit.Code, exit.Detail = 128+int(status.Signal()), "killed by "+unix.SignalName(status.Signal())
			}
			// After a notice the rest keep their grace: a shell may die at once while its child saves a checkpoint.
			if !exit.Stopped {
				graceOver = time.After(stragglerPause)
			}
		case <-graceOver:
			exit.Killed = exit.Killed || exit.Stopped && !over
			killDescendants(pid)
			graceOver = time.After(stragglerPause) // their children become ours, and are next
		case <-gone:
			return exit
		}
	}
}

// reap collects every descendant, and sends the command's own status first.
func reap(pid int, ended chan<- syscall.WaitStatus, gone chan<- struct{}) {
	defer close(gone)
	for {
		var status syscall.WaitStatus
		child, err := syscall.Wait4(-1, &status, 0, nil)
		if child == pid {
			ended <- status
		}
		if err != nil && !errors.Is(err, syscall.EINTR) {
			return
		}
	}
}

// serve greets each agent that connects, which tells it that the command has started, and takes its notices.
func serve(listener net.Listener, notices chan<- api.Notice) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			_, _ = conn.Write([]byte{'\n'})
			for decoder := json.NewDecoder(conn); ; {
				var notice api.Notice
				if decoder.Decode(&notice) != nil {
					return
				}
				notices <- notice
			}
		}()
	}
}
