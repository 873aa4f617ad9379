// Package signals names the signals that a job can ask to be stopped with.
package signals

import (
	"maps"
	"slices"
	"syscall"
)

var byName = map[string]syscall.Signal{
	"SIGHUP":  syscall.SIGHUP,
	"SIGINT":  syscall.SIGINT,
	"SIGQUIT": syscall.SIGQUIT,
	"SIGKILL": syscall.SIGKILL,
	"SIGUSR1": syscall.SIGUSR1,
	"SIGUSR2": syscall.SIGUSR2,
	"SIGTERM": syscall.SIGTERM,
}

// Names lists them.
func Names() []string { return slices.Sorted(maps.Keys(byName)) }

// Lookup finds one by its full name, such as SIGTERM.
func Lookup(name string) (syscall.Signal, bool) {
	signal, known := byName[name]
	return signal, known
}
