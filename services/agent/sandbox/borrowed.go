package sandbox

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// The kernel lets a job that borrows the agent's account read all that the account can. So such a job sees only the
// system's folders and its working directory, and in those not what other accounts could not read.

// systemDirs are the folders below the root that every job sees, or that are hidden in their own way.
var systemDirs = []string{"bin", "sbin", "lib", "lib32", "lib64", "libx32", "usr", "etc", "opt", "var", "nix", "snap", "dev", "proc", "sys", "run", "tmp"}

// siteDirs are those of them in which an ordinary account is given a folder, down to siteDepth.
var siteDirs = []string{"/etc", "/opt", "/usr/local", "/var"}

const (
	siteDepth = 2
	// Each start looks at every file of the working directory, and each private one takes a mount.
	maxFiles, maxPrivate = 200_000, 1000
)

// foreignDirs are the other folders below the root.
func foreignDirs() (dirs []string) {
	entries, _ := os.ReadDir("/")
	for _, entry := range entries {
		if entry.IsDir() && !slices.Contains(systemDirs, entry.Name()) {
			dirs = append(dirs, "/"+entry.Name())
		}
	}
	return dirs
}

// privateBelow lists what the account can read only by owning it, down to a depth, and passes over what is hidden anyway.
func (p *Plan) privateBelow(dir string, depth int, hidden []string) (private []string, err error) {
	const read = 0o4
	files := 0
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch files++; {
		case files > maxFiles || len(private) > maxPrivate:
			return fmt.Errorf("%s has over %d files or %d private ones, too many for an agent that is not root to screen; choose a smaller folder, or run it as root",
				dir, maxFiles, maxPrivate)
		case err != nil || path == dir || entry.Type()&fs.ModeSymlink != 0:
			return nil
		case slices.Contains(hidden, path):
		case !p.Account.OthersMay(path, read):
			private = append(private, path)
		case strings.Count(path[len(dir):], "/") < depth:
			return nil
		}
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	return private, err
}
