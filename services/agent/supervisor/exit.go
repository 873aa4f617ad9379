package supervisor

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"time"

	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/services/agent/jsonfile"
)

// exitRoom is more than any exit takes.
const exitRoom = 4096

// reserveExit takes the space for the exit beforehand, so that a disk that fills up later cannot lose it.
func (f Folder) reserveExit() error {
	return os.WriteFile(f.Path(reserveFile), bytes.Repeat([]byte{' '}, exitRoom), 0o600)
}

// RecordExit concludes the attempt.
func (f Folder) RecordExit(exit event.Exit) error {
	data, err := json.Marshal(exit)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(f.Path(reserveFile), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Write(data); err != nil {
		return err
	}
	if err := file.Truncate(int64(len(data))); err != nil {
		return err
	}
	if err := file.Sync(); err != nil {
		return err
	}
	return os.Rename(file.Name(), f.Path(exitFile))
}

// Exit says how the attempt ended, once its supervisor is gone. If that was killed, it first ends what is left.
func (f Folder) Exit() event.Exit {
	var exit event.Exit
	if jsonfile.Load(f.Path(exitFile), &exit) == nil {
		return exit
	}
	exit = event.Exit{Fault: true, Detail: "its supervisor could not start"}
	if f.Ran() {
		exit.Detail = "its supervisor was killed, or the node restarted"
		killMarked(f.marker())
		var footprint Footprint
		if jsonfile.Load(f.Path(footprintFile), &footprint) == nil {
			_ = footprint.erase(f) // the epilog has a log of its own
		}
	}
	// Where overwriting takes new space, the reserve does not help.
	if err := f.reserveExit(); DiskFull(err) {
		return ExitFor(err)
	}
	exit.At = cmp.Or(f.lastAlive(), time.Now()).UTC()
	_ = f.RecordExit(exit) // otherwise the next agent finds the same
	return exit
}
