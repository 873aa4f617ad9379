package container

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// ulimits pass on this process's hard limits, which are what a job outside a container could have.
// The engine's defaults lock too little memory, and can be more than it is allowed to set.
func ulimits() []string {
	processes := hardLimit(unix.RLIMIT_NPROC)
	if text, err := os.ReadFile("/proc/sys/kernel/pid_max"); err == nil { // to which Podman lowers its own
		var most uint64
		if _, err := fmt.Sscan(string(text), &most); err == nil {
			processes = min(processes, most)
		}
	}
	return []string{
		ulimit("memlock", hardLimit(unix.RLIMIT_MEMLOCK)), ulimit("nofile", hardLimit(unix.RLIMIT_NOFILE)), ulimit("nproc", processes),
	}
}

func hardLimit(resource int) uint64 {
	var limit unix.Rlimit
	_ = unix.Getrlimit(resource, &limit) // it fails only for an unknown resource
	return limit.Max
}

func ulimit(name string, value uint64) string {
	if value == unix.RLIM_INFINITY {
		return "--ulimit=" + name + "=-1:-1"
	}
	return fmt.Sprintf("--ulimit=%s=%d:%[2]d", name, value)
}
