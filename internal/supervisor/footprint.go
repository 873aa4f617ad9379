package supervisor

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/allotproject/allot/internal/cgroup"
	"github.com/allotproject/allot/internal/container"
)

// Footprint is what must be undone after an attempt. It is stored before any of it exists,
// so that an agent can undo it if the supervisor is killed.
type Footprint struct {
	Group     cgroup.Group
	Container *container.Container
	Scratch   string
	Epilog    Script
}

// erase returns only when no process of the attempt is left. Its error is the epilog's, or that of the scratch folder.
func (f Footprint) erase(folder Folder) error {
	if f.Container != nil {
		f.Container.Remove()
	}
	f.Group.Remove()
	return errors.Join(f.Epilog.run(context.Background(), folder, "epilog"), removeScratch(f.Scratch))
}

func removeScratch(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	// Package caches are often read-only, which stops anyone but root.
	root, err := os.OpenRoot(filepath.Dir(dir))
	if err != nil {
		return err
	}
	defer root.Close()
	_ = fs.WalkDir(root.FS(), filepath.Base(dir), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && os.Geteuid() != 0 {
			_ = root.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
