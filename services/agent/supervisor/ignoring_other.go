//go:build !linux

package supervisor

import "syscall"

func allIgnore(int, syscall.Signal) bool { return false }
