//go:build !linux

package datacache

import "os"

// openedAt cannot tell. Only on Linux does an agent read for other accounts.
func openedAt(*os.File, string) bool { return true }
