package supervisor

import (
	"os"
	"time"

	"github.com/allotproject/allot/pkg/text/instant"
)

// The times of these empty files say when the command started, and when its supervisor was last alive.
const (
	startedFile = "started"
	aliveFile   = "alive"
)

// showLife leaves the times by which the attempt is billed, should its agent be away or the power fail.
func (f Folder) showLife() {
	_ = os.WriteFile(f.Path(startedFile), nil, 0o600)
	go func() {
		for range time.Tick(Pulse) {
			_ = os.WriteFile(f.Path(aliveFile), nil, 0o600)
		}
	}()
}

// Started is when the command did. It is zero if it has not, or that was not recorded.
func (f Folder) Started() time.Time { return f.timeOf(startedFile) }

// lastAlive is zero likewise.
func (f Folder) lastAlive() time.Time { return instant.Latest(f.Started(), f.timeOf(aliveFile)) }

func (f Folder) timeOf(name string) time.Time {
	info, err := os.Stat(f.Path(name))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
