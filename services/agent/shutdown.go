package agent

import (
	"os"
	"path/filepath"
	"sync"
	"syscall"

	"github.com/allotproject/allot/services/agent/node"
	"github.com/allotproject/allot/services/agent/supervisor"
)

// StopJobs does what the machine's shutdown would, after [Run] has returned: it tells each supervisor to stop, and waits
// for them. The next agent reports their exits.
func StopJobs(setup node.Setup) {
	attempts := filepath.Join(setup.Dir, "attempts")
	entries, _ := os.ReadDir(attempts)
	var stopping sync.WaitGroup
	for _, entry := range entries {
		folder := supervisor.Folder(filepath.Join(attempts, entry.Name()))
		if conn, err := folder.Adopt(); err == nil {
			stopping.Go(func() {
				defer conn.Close()
				if pid := folder.Supervisor(); pid > 0 && syscall.Kill(pid, syscall.SIGTERM) == nil {
					<-conn.Gone
				}
			})
		}
	}
	stopping.Wait()
}
