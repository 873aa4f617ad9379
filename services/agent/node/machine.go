package node

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/allotproject/allot/pkg/api"
)

// Memory is all that the machine has, or zero where the system does not say.
func Memory() api.Size {
	info, _ := os.ReadFile("/proc/meminfo")
	kib := 0
	_, _ = fmt.Sscanf(string(info), "MemTotal: %d kB", &kib)
	return api.Size(kib >> 10)
}

// FreeSpace is what ordinary users can still write to the file system that has, or would have, an absolute path.
func FreeSpace(path string) (api.Size, error) {
	stat, err := statDisk(path)
	return api.Size(stat.Bavail * uint64(stat.Bsize) >> 20), err
}

// DiskSize is the whole of that file system.
func DiskSize(path string) (api.Size, error) {
	stat, err := statDisk(path)
	return api.Size(stat.Blocks * uint64(stat.Bsize) >> 20), err
}

func statDisk(path string) (stat unix.Statfs_t, err error) {
	err = unix.Statfs(path, &stat)
	if parent := filepath.Dir(path); errors.Is(err, fs.ErrNotExist) && parent != path {
		return statDisk(parent)
	}
	if err != nil {
		return stat, fmt.Errorf("measuring the free space of %s: %w", path, err)
	}
	return stat, nil
}
