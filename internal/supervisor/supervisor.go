// Package supervisor runs one attempt's command on one node, in a small process that outlives the agent.
//
// All that the two share is the attempt's folder. The supervisor listens on a socket there for as long as it lives,
// and leaves the exit status there before it ends, so any later agent can pick up where the last one stopped.
package supervisor

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/signal"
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

// workload is the command and all that it starts.
type workload interface {
	// start closes gone once the command has ended and nothing of it is left.
	start(output *os.File) (command *child, gone <-chan struct{}, err error)
	enter(Guest) (*child, error)
	// signal goes to the command's process group, and kill to everything.
	signal(syscall.Signal)
	kill()
}

func supervise(folder Folder, launch Launch, listener net.Listener) event.Exit {
	// Catching a signal also undoes its being ignored, as under nohup, which the command would inherit.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGQUIT)
	shutdown := make(chan os.Signal, 1)
	signal.Notify(shutdown, syscall.SIGTERM, syscall.SIGINT)

	output, err := os.OpenFile(folder.Output(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return ExitFor(err)
	}
	defer output.Close()
	guests, err := folder.listen(guestSocketFile)
	if err != nil {
		return ExitFor(err)
	}
	launch.Env = append(append(os.Environ(), launch.Env...), folder.marker())
	work := &onHost{Launch: launch}
	command, gone, err := work.start(output)
	if err != nil {
		fmt.Fprintln(output, "allot:", err)
		return ExitFor(err)
	}
	notices := make(chan api.Notice)
	go serve(listener, notices)
	go welcome(guests, work, command.ended)
	var shuttingDown atomic.Bool
	go func() {
		<-shutdown
		shuttingDown.Store(true)
		notices <- launch.Notice
	}()
	exit := await(work, command, gone, notices)
	exit.Shutdown = exit.Stopped && shuttingDown.Load()
	return exit
}

// await carries out notices until the command and all that it started are gone.
func await(work workload, command *child, gone <-chan struct{}, notices <-chan api.Notice) (exit event.Exit) {
	var deadline time.Time
	var graceOver <-chan time.Time
	for running := command.ended; ; {
		select {
		case notice := <-notices:
			if number, known := signals.Lookup(notice.Signal); known && !exit.Stopped && running != nil {
				exit.Stopped = true
				work.signal(number)
			}
			if by := time.Now().Add(notice.Grace.Std()); deadline.IsZero() || by.Before(deadline) {
				deadline, graceOver = by, time.After(notice.Grace.Std())
			}
		case <-running:
			// After a notice the rest keep their grace: a shell may die at once while its child saves a checkpoint.
			if running = nil; !exit.Stopped {
				graceOver = time.After(stragglerPause)
			}
		case <-graceOver:
			exit.Killed = exit.Killed || exit.Stopped && running != nil
			work.kill()
			graceOver = time.After(stragglerPause) // their children become ours, and are next
		case <-gone:
			if exit.Code = command.code(); command.status.Signaled() {
				exit.Detail = "killed by " + unix.SignalName(command.status.Signal())
			}
			return exit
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
