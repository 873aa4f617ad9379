// Package supervisor runs one attempt's command on one node, in a small process that outlives the agent.
//
// All that the two share is the attempt's folder. The supervisor listens on a socket there for as long as it lives,
// and leaves the exit status there before it ends, so any later agent can pick up where the last one stopped.
package supervisor

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/google/renameio/v2"

	"github.com/allotproject/allot/internal/account"
	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/signals"
	"github.com/allotproject/allot/pkg/api"
)

// Command is the hidden subcommand that must call [Main].
const Command = "supervise"

// stragglerPause separates sweeps for processes that outlive the command.
const stragglerPause = 20 * time.Millisecond

// workload is the command and all that it starts, on the node itself or in a container.
type workload interface {
	// start closes gone once the command has ended and nothing of it is left.
	start(output *os.File) (command *child, gone <-chan struct{}, err error)
	enter(Guest) (*child, error)
	// signal goes to the command's process group, and kill to everything.
	signal(syscall.Signal)
	kill()
	// explain adds what the exit status alone does not say.
	explain(event.Exit) event.Exit
}

type supervisor struct {
	Launch
	folder   Folder
	agents   net.Listener
	shutdown chan os.Signal
	output   *output
}

// Main is the whole life of a supervisor.
func Main() error {
	runtime.LockOSThread() // the command is killed when the thread that started it ends
	account.HideProcess()
	UnlockMemory()
	o, agents, err := receive()
	if errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return fmt.Errorf("only an agent can start a supervisor: %w", err)
	}
	folder := o.Folder
	s := &supervisor{Launch: o.Launch, folder: folder, agents: agents, shutdown: make(chan os.Signal, 1)}
	s.Env = append(s.Env, folder.marker())
	// Catching a signal also undoes its being ignored, as under nohup, which the command would inherit.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGQUIT)
	signal.Notify(s.shutdown, syscall.SIGTERM, syscall.SIGINT)
	if err := s.open(); err != nil {
		return folder.RecordExit(ExitFor(err))
	}
	exit, err := s.run()
	if err != nil {
		s.output.note(err.Error())
		exit = ExitFor(err)
	}
	if !exit.Fault {
		s.Footprint.Epilog.Env = append(s.Footprint.Epilog.Env, fmt.Sprint("ALLOT_EXIT_CODE=", exit.Code))
	}
	if err := s.Footprint.erase(folder); err != nil {
		s.output.note(err.Error())
	}
	exit.At = time.Now().UTC()
	return folder.RecordExit(exit)
}

// open begins the record. After it the attempt counts as having run, even if the machine loses power.
func (s *supervisor) open() (err error) {
	footprint, err := json.Marshal(s.Footprint)
	if err != nil {
		return err
	}
	if err := os.WriteFile(s.folder.path(footprintFile), footprint, 0o600); err != nil {
		return err
	}
	if err := renameio.WriteFile(s.folder.path(pidFile), fmt.Append(nil, os.Getpid()), 0o600, renameio.WithTempDir(string(s.folder))); err != nil {
		return err
	}
	s.output, err = openOutput(s.folder, s.Account)
	return err
}

func (s *supervisor) run() (event.Exit, error) {
	if err := s.prepare(s.folder, s.output); err != nil {
		return event.Exit{}, err
	}
	guests, err := s.folder.listen(guestSocketFile)
	if err != nil {
		return event.Exit{}, err
	}
	var work workload = &onHost{Launch: s.Launch}
	if s.Footprint.Container != nil {
		work = &inContainer{Launch: s.Launch, container: *s.Footprint.Container, folder: s.folder}
	}
	command, gone, err := work.start(s.output.pipe)
	if err != nil {
		guests.Close()
		return event.Exit{}, err
	}
	go welcome(guests, work, command.ended)
	exit := s.follow(work, command, gone)
	if err := s.output.drain(); err != nil {
		return ExitFor(err), nil
	}
	if !exit.Stopped {
		exit = work.explain(exit)
	}
	return exit, nil
}

// follow takes notices from agents, from the machine's shutdown and from output that cannot be kept.
func (s *supervisor) follow(work workload, command *child, gone <-chan struct{}) event.Exit {
	notices := make(chan api.Notice)
	go serve(s.agents, notices)
	var shuttingDown atomic.Bool
	go func() {
		<-s.shutdown
		shuttingDown.Store(true)
		notices <- s.Notice
	}()
	go func() {
		<-s.output.broken
		notices <- s.Notice // it may still save its work elsewhere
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
				exit.Detail = killedBy(command.status.Signal())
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
