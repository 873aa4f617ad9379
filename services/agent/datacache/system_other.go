//go:build !linux

package datacache

import (
	"io/fs"
	"os"
)

// openedAt cannot tell. Only on Linux does an agent read for other accounts.
func openedAt(*os.File, string) bool { return true }

func touched(fs.FileInfo) int64 { return 0 }
