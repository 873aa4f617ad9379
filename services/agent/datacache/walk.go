package datacache

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/allotproject/allot/pkg/model/cluster"
)

// visitor gets a name within the copy, and the path without links that it stands for.
type visitor func(name, actual string, info fs.FileInfo) error

type walker struct {
	shared
	*tally
	visit   visitor
	parents []string
}

func (s shared) walk(ctx context.Context, visit visitor) (found survey, err error) {
	err = s.as.Do(func() error {
		w := walker{shared: s, tally: newTally(), visit: visit}
		w.open, w.closed = resolve(s.open), resolve(s.closed)
		actual, info, err := follow(s.path)
		if err != nil {
			return err
		}
		name := ""
		if !info.IsDir() {
			name = filepath.Base(s.path)
		}
		err = w.enter(ctx, name, actual, info)
		found = w.tally.survey()
		found.file = name
		return err
	})
	if failure, ok := errors.AsType[*fs.PathError](err); ok && errors.Is(err, fs.ErrPermission) {
		return found, fmt.Errorf("account %s may not read %s", s.as.Name, failure.Path)
	} else if ok && errors.Is(err, fs.ErrNotExist) {
		return found, fmt.Errorf("%s does not exist", failure.Path)
	}
	return found, err
}

func (w *walker) enter(ctx context.Context, name, actual string, info fs.FileInfo) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case !w.permits(actual):
		return fmt.Errorf("%s leads to %s, which is not among the team's sources", filepath.Join(w.path, name), actual)
	case !info.IsDir() && !info.Mode().IsRegular():
		return fmt.Errorf("%s is neither a file nor a folder", actual)
	case slices.Contains(w.parents, actual):
		return fmt.Errorf("%s leads back to %s", filepath.Join(w.path, name), actual)
	}
	if err := w.as.Permits(actual); err != nil {
		return err
	}
	w.add(fmt.Sprint(name, "\x00", actual, "\x00", touched(info)), info) // so that a link which leads elsewhere is a change
	if err := w.visit(name, actual, info); err != nil || !info.IsDir() {
		return err
	}
	children, err := list(actual)
	w.parents = append(w.parents, actual)
	for i := 0; i < len(children) && err == nil; i++ {
		path := filepath.Join(actual, children[i])
		if info, err = os.Lstat(path); err == nil && info.Mode().Type() == fs.ModeSymlink {
			path, info, err = follow(path)
		}
		if err == nil {
			err = w.enter(ctx, filepath.Join(name, children[i]), path, info)
		}
	}
	w.parents = w.parents[:len(w.parents)-1]
	return err
}

// permits goes by the longest prefix. The kernel's own files would show the agent, whatever account it has taken on.
func (w *walker) permits(path string) bool {
	longest := func(prefixes ...string) (length int) {
		for _, prefix := range prefixes {
			if cluster.SourceWithin(path, prefix) {
				length = max(length, len(prefix))
			}
		}
		return length
	}
	return longest("/proc", "/sys") == 0 && (len(w.open)+len(w.closed) == 0 || longest(w.open...) > longest(w.closed...))
}

// resolve puts prefixes into the terms of the paths that they are compared with.
func resolve(prefixes []string) (actual []string) {
	for _, prefix := range prefixes {
		if path, err := filepath.EvalSymlinks(prefix); err == nil {
			prefix = path
		}
		actual = append(actual, prefix)
	}
	return actual
}

func follow(path string) (actual string, info fs.FileInfo, err error) {
	if actual, err = filepath.EvalSymlinks(path); err == nil {
		info, err = os.Lstat(actual)
	}
	return actual, info, err
}

func list(dir string) ([]string, error) {
	folder, err := openExactly(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(0)
	slices.Sort(names)
	return names, err
}

// openExactly fails if a link or a pipe has taken the place of some part of the path since it was checked.
func openExactly(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.IsDir() && !info.Mode().IsRegular() || !openedAt(file, path) {
		file.Close()
		return nil, errUnsteady
	}
	return file, nil
}
