package account

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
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
	case info.IsDir() && (owner == os.Geteuid() || Account{UID: owner}.Owns(filepath.Dir(path))):
		return a.takeOver(path, owner)
	}
	return fmt.Errorf("%s is there already, and is not a folder of account %s", path, a.Name)
}

// takeOver gives the account a folder of the agent's, with what the job has put there while it had the agent's account.
func (a Account) takeOver(path string, owner int) error {
	root, err := os.OpenRoot(path)
	if err != nil {
		return err
	}
	defer root.Close()
	err = fs.WalkDir(root.FS(), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		info, err := root.Lstat(name)
		if err != nil {
			return err
		}
		// A file with another name may be any of the owner's.
		if stat := info.Sys().(*syscall.Stat_t); int(stat.Uid) != owner || !info.IsDir() && stat.Nlink > 1 {
			return nil
		}
		return root.Lchown(name, a.UID, a.GID)
	})
	if err != nil {
		return err
	}
	return os.Lchown(path, a.UID, a.GID)
}
