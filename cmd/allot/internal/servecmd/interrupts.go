package servecmd

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

// watchInterrupts closes leave at the first signal and hurry at the second. The third gives up on a clean end.
func watchInterrupts(abort func()) (leave, hurry chan struct{}) {
	leave, hurry = make(chan struct{}), make(chan struct{})
	signals := make(chan os.Signal, 3)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // Ctrl-C also ends whatever reads our output
	go func() {
		<-signals
		fmt.Fprintln(os.Stderr, "\nStopping jobs gracefully. Press Ctrl-C again to kill them.")
		close(leave)
		<-signals
		close(hurry)
		<-signals
		abort()
	}()
	return leave, hurry
}
