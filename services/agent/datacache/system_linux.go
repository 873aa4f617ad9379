package datacache

import (
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

func openedAt(file *os.File, path string) bool {
	actual, _ := os.Readlink(fmt.Sprint("/proc/self/fd/", file.Fd()))
	return actual == path
}

// touched is when a file was last written or replaced, which unlike its modification time nobody can set.
func touched(info fs.FileInfo) int64 {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && !info.IsDir() {
		return stat.Ctim.Nano()
	}
	return 0
}
