//go:build !linux

package script

import "syscall"

// Attributes give a command a process group of its own.
func Attributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
