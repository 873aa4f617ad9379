// Package jobfolder copies a job's folder through an archive. No name or link in it leads outside the folder.
package jobfolder

import (
	"archive/tar"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/allotproject/allot/services/agent/account"
)

// Open opens a job's folder, but no link in its place. The account may be unable to pass the folders above it, and on
// NFS may be the only one that can enter it.
func Open(dir string, as account.Account) (*os.Root, error) {
	root, err := os.OpenRoot(dir)
	if errors.Is(err, fs.ErrPermission) {
		err = as.Do(func() (err error) {
			root, err = os.OpenRoot(dir)
			return err
		})
	}
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	if err = as.Do(func() error { _, err := root.Stat("."); return err }); err == nil {
		if info, failure := os.Lstat(dir); failure != nil || !info.IsDir() {
			err = errors.New("it is no folder")
		}
	}
	if err != nil {
		return nil, errors.Join(err, root.Close())
	}
	return root, nil
}

// Pack writes the folders, files and links below a root, which the job knew by a path. Sockets and pipes mean nothing
// elsewhere, and are left out.
func Pack(to io.Writer, root *os.Root, path string) error {
	archive := tar.NewWriter(to)
	var locked []*tar.Header
	defer func() {
		for _, header := range slices.Backward(locked) {
			_ = root.Chmod(header.Name, header.FileInfo().Mode())
		}
	}()
	err := fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." || entry.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 {
			return err
		}
		info, err := root.Lstat(name)
		if err != nil {
			return err
		}
		link, _ := root.Readlink(name)
		if filepath.IsAbs(link) && account.Within(filepath.Clean(link), path) { // the folder may have another path there
			link, _ = filepath.Rel(filepath.Join(path, filepath.Dir(name)), link)
		}
		header, err := tar.FileInfoHeader(info, link)
		if err != nil {
			return err
		}
		header.Name, header.Format = name, tar.FormatPAX // which keeps fractions of a second
		// The job may have closed a file to itself, and as its owner can open it again.
		if mode := info.Mode(); (mode&0o400 == 0 || mode.IsDir() && mode&0o100 == 0) && root.Chmod(name, mode|0o500) == nil {
			locked = append(locked, header)
		}
		if err := archive.WriteHeader(header); err != nil || !info.Mode().IsRegular() {
			return err
		}
		file, err := root.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.Copy(archive, file)
		return err
	})
	if err != nil {
		return fmt.Errorf("packing: %w", err)
	}
	return archive.Close()
}

// Unpack fills an empty folder, and returns once all is on disk.
func Unpack(from io.Reader, root *os.Root) error {
	var made []*tar.Header
	for archive := tar.NewReader(from); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			err = create(root, header, archive)
		}
		if err != nil {
			return err
		}
		if header.Typeflag != tar.TypeSymlink {
			made = append(made, header)
		}
	}
	// Jobs pick their latest checkpoint by its time, and filling a folder changes that.
	for _, header := range slices.Backward(made) {
		if err := cmp.Or(root.Chtimes(header.Name, time.Time{}, header.ModTime), root.Chmod(header.Name, header.FileInfo().Mode().Perm())); err != nil {
			return err
		}
	}
	return nil
}

func create(root *os.Root, header *tar.Header, content io.Reader) error {
	switch header.Typeflag {
	case tar.TypeDir:
		return root.Mkdir(header.Name, 0o700)
	case tar.TypeSymlink:
		return root.Symlink(header.Linkname, header.Name)
	}
	file, err := root.OpenFile(header.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return cmp.Or(err, file.Sync(), file.Close())
}

// Remove deletes a folder, if it exists, with all that is in it.
func Remove(dir string) error {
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
