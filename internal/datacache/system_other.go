//go:build !linux

package datacache

import (
	"os"
	"syscall"
)

// openedAt cannot tell. Only on Linux does an agent read for other accounts.
func openedAt(*os.File, string) bool { return true }

func commandAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
