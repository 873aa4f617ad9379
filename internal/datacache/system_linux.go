package datacache

import (
	"fmt"
	"os"
)

func openedAt(file *os.File, path string) bool {
	actual, _ := os.Readlink(fmt.Sprint("/proc/self/fd/", file.Fd()))
	return actual == path
}
