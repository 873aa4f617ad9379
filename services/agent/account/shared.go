package account

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Within reports whether a clean path is dir, or below it.
func Within(path, dir string) bool {
	return strings.HasPrefix(path+"/", strings.TrimSuffix(dir, "/")+"/")
}

// Borrowed reports whether the job has the agent's account without being meant to have the agent's access.
func (a Account) Borrowed() bool { return a.Confined && a.IsOwn() }

// Permits adds what the kernel cannot know to its check that the account may read a path, which must have no links.
func (a Account) Permits(path string) error {
	const read, pass = 0o4, 0o1
	permitted := !slices.ContainsFunc(a.Closed, func(closed string) bool { return Within(path, closed) })
	for at, want := path, fs.FileMode(read); permitted && a.Borrowed() && at != "/"; at, want = filepath.Dir(at), pass {
		permitted = a.OthersMay(at, want)
	}
	if !permitted {
		return &fs.PathError{Op: "open", Path: path, Err: syscall.EACCES}
	}
	return nil
}

// OthersMay is false if the account has an access, given as the lowest bits of a mode, only by owning the file.
// The files of its first group count as its own.
func (a Account) OthersMay(path string, want fs.FileMode) bool {
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	owner := info.Sys().(*syscall.Stat_t)
	return info.Mode()&want == want || int(owner.Uid) != a.UID && int(owner.Gid) != a.GID
}

// Owns is false for a path that does not exist.
func (a Account) Owns(path string) bool {
	info, err := os.Stat(path)
	return err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == a.UID
}
