package datacache

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/allotproject/allot/services/agent/account"
)

// chunk is how much is copied between two looks at whether the order still stands.
const chunk = 16 << 20

// shared is a file or folder that the node has mounted. It is read with the account's access and no more.
// Links are followed, as far as the team's prefixes reach, and become plain files and folders in the copy.
type shared struct {
	path         string
	as           account.Account
	open, closed []string
}

// survey also proves that the account can open every file, since the copy may have been made for another.
func (s shared) survey(ctx context.Context) (survey, error) {
	return s.walk(ctx, func(_, actual string, info fs.FileInfo) error {
		if info.IsDir() || s.as.IsOwn() {
			return nil
		}
		file, err := openExactly(actual)
		if err != nil {
			return err
		}
		return file.Close()
	})
}

func (s shared) copyTo(ctx context.Context, dir string, surveyed survey, _ func(int64) error) error {
	copied, err := s.walk(ctx, func(name, actual string, info fs.FileInfo) error {
		to := filepath.Join(dir, name)
		if info.IsDir() {
			return asAgent(func() error { return os.MkdirAll(to, private) })
		}
		from, err := openExactly(actual)
		if err != nil {
			return err
		}
		defer from.Close()
		return asAgent(func() error { return copyFile(ctx, to, from, info) })
	})
	if err == nil && copied != surveyed {
		return errUnsteady
	}
	return err
}

// asAgent leaves the thread that has taken on an account.
func asAgent(do func() error) error {
	done := make(chan error)
	go func() { done <- do() }()
	return <-done
}

func copyFile(ctx context.Context, path string, from *os.File, info fs.FileInfo) error {
	to, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600|info.Mode()&0o100)
	if err != nil {
		return err
	}
	for left := info.Size(); left > 0 && err == nil; left -= chunk {
		if err = ctx.Err(); err == nil {
			_, err = io.CopyN(to, from, min(left, chunk))
		}
	}
	if errors.Is(err, io.EOF) {
		err = errUnsteady
	}
	return errors.Join(err, to.Close(), os.Chtimes(path, info.ModTime(), info.ModTime()))
}
