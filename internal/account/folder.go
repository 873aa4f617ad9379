package account

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// MakeFolder makes a folder that is private to the account, unless it has it already.
func (a Account) MakeFolder(path string) error {
	// Root may be nobody on a shared file system, where accounts make their own folders.
	err := a.Do(func() error { return os.Mkdir(path, 0o700) })
	if errors.Is(err, fs.ErrPermission) {
		err = os.Mkdir(path, 0o700)
	}
	if !errors.Is(err, fs.ErrExist) && err != nil {
		return err
	}
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	switch owner := int(info.Sys().(*syscall.Stat_t).Uid); {
	case info.IsDir() && (a.IsOwn() || owner == a.UID):
		return nil
	case info.IsDir() && owner == os.Geteuid():
		return os.Lchown(path, a.UID, a.GID)
	}
	return fmt.Errorf("%s is there already, and is not a folder of account %s", path, a.Name)
}
