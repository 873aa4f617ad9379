package container

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/allotproject/allot/pkg/model/spec"
	"github.com/allotproject/allot/services/agent/account"
)

// pin opens a mount's source as the account, and binds what it opened to a path that only root can change.
// Given the user's own path, the engine would follow it as root, and later, when it could be a link to anywhere.
func pin(mount spec.Mount, as account.Account, at string) (_ spec.Mount, actual string, err error) {
	var source *os.File
	err = as.Do(func() (err error) {
		source, err = openReachable(mount.Host)
		// The engine makes mount points as root, which it must not do where the account could not.
		mount.ReadOnly = mount.ReadOnly || err == nil && unix.Faccessat(unix.AT_FDCWD, descriptor(source), unix.W_OK, unix.AT_EACCESS) != nil
		return err
	})
	if err != nil {
		return mount, "", err
	}
	defer source.Close()
	if err := makeMountPoint(at, source); err != nil {
		return mount, "", err
	}
	if actual, err = os.Readlink(descriptor(source)); err != nil {
		return mount, "", err
	}
	mount.Host = at
	return mount, actual, unix.Mount(descriptor(source), at, "", unix.MS_BIND, "")
}

func descriptor(file *os.File) string { return fmt.Sprint("/proc/self/fd/", file.Fd()) }

// openReachable also goes by the file's real path, since the links in /proc/self lead past closed folders.
func openReachable(path string) (*os.File, error) {
	file, err := os.OpenFile(path, unix.O_PATH, 0)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	resolved, _ := os.Readlink(descriptor(file))
	opened, _ := file.Stat()
	if reached, err := os.Stat(resolved); err != nil || !os.SameFile(opened, reached) {
		file.Close()
		return nil, unix.EACCES
	}
	return file, nil
}

func makeMountPoint(at string, source *os.File) error {
	info, err := source.Stat()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(at), 0o700); err != nil {
		return err
	}
	if info.IsDir() {
		return os.Mkdir(at, 0o700)
	}
	return os.WriteFile(at, nil, 0o600)
}

func unpinAll(dir string) {
	pins, _ := os.ReadDir(dir)
	for _, pin := range pins {
		at := filepath.Join(dir, pin.Name())
		_ = unix.Unmount(at, unix.MNT_DETACH|unix.UMOUNT_NOFOLLOW)
		_ = os.Remove(at) // this fails, harmlessly, while it is mounted
	}
	_ = os.Remove(dir)
}
