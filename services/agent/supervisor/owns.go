package supervisor

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/allotproject/allot/services/agent/container"
)

// Owns reports whether a process is the running attempt's. On the node it then descends from the supervisor, which
// adopts orphans. In a container it does not, but both engines name the cgroup after the container.
func (f Folder) Owns(process int) bool {
	if id := f.Container(); id != "" {
		groups, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", process))
		if strings.Contains(string(groups), id) {
			return true
		}
	}
	for supervisor := f.Supervisor(); process > 1; process = Parent(process) {
		if process == supervisor {
			return true
		}
	}
	return false
}

// Supervisor is the id of that process, or zero if it never ran.
func (f Folder) Supervisor() int {
	text, _ := os.ReadFile(f.Path(pidFile))
	id, _ := strconv.Atoi(string(text))
	return id
}

// Container is the engine's id for the attempt's, or empty if none was made.
func (f Folder) Container() string { return container.ID(string(f)) }

// Parent is zero for a process that cannot be seen.
func Parent(process int) (parent int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", process))
	_, rest, _ := strings.Cut(string(status), "\nPPid:")
	_, _ = fmt.Sscan(rest, &parent)
	return parent
}
