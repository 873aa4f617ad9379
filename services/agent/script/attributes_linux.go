package script

import "syscall"

// Attributes give a command a process group of its own, and kill it when the thread that started it ends.
// So the caller stays locked to that thread while the command runs.
func Attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
