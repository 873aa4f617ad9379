package datacache

import (
	"fmt"
	"os"
	"syscall"
)

func openedAt(file *os.File, path string) bool {
	actual, _ := os.Readlink(fmt.Sprint("/proc/self/fd/", file.Fd()))
	return actual == path
}

// commandAttributes give a command a group of its own, and end it with the agent.
func commandAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
