package supervisor

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// allIgnore reports whether a process has descendants, all of which have set a signal to be ignored.
func allIgnore(ancestor int, signal syscall.Signal) bool {
	children := map[int][]int{}
	for p := range processes {
		children[p.parent] = append(children[p.parent], p.id)
	}
	family := children[ancestor]
	for i := 0; i < len(family) && ancestor > 0; i++ {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", family[i]))
		_, rest, _ := strings.Cut(string(status), "\nSigIgn:")
		var mask uint64
		if _, unread := fmt.Sscanf(rest, "%x", &mask); err == nil && (unread != nil || mask>>(signal-1)&1 == 0) {
			return false
		}
		family = append(family, children[family[i]]...)
	}
	return len(family) > 0 && ancestor > 0
}
