package doctor

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/services/agent/node"
)

const gibibyte api.Size = 1024

// dataFolder asks of one that does not exist whether the agent could create it.
func dataFolder(path string) Finding {
	const c check = "data"
	nearest := path
	info, err := os.Stat(nearest)
	for errors.Is(err, fs.ErrNotExist) {
		nearest = filepath.Dir(nearest)
		info, err = os.Stat(nearest)
	}
	if err == nil && !info.IsDir() {
		err = unix.ENOTDIR
	}
	if err == nil {
		err = unix.Access(nearest, unix.W_OK|unix.X_OK)
	}
	if err != nil {
		return c.found(Failure, "cannot write to %s: %v", path, err).fix("Create the folder for the agent's user, or choose another with --data.")
	}
	return c.found(OK, "%s can be written", path)
}

func diskSpace(path string) Finding {
	const c check = "disk"
	const advice = "Free some space, or put --data on a larger disk. Jobs' output and scratch folders go there."
	switch free, err := node.FreeSpace(path); {
	case err != nil:
		return c.found(Skipped, "%v", err)
	case free < gibibyte/10:
		return c.found(Failure, "only %v is free", free).fix(advice)
	case free < 10*gibibyte:
		return c.found(Warning, "only %v is free", free).fix(advice)
	default:
		return c.found(OK, "%dG is free", free/gibibyte)
	}
}
