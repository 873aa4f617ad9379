package datacache

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/services/agent/account"
	"github.com/allotproject/allot/services/agent/jsonfile"
)

// The modes of folders.
const (
	private = 0o700
	pass    = 0o711
	open    = 0o755
)

// content is the folder, under an account's own, that holds the dataset.
const content = "data"

// entry is one copy. Its exported fields are its record.
type entry struct {
	dir    string
	checks int // that are looking at its files

	event.Origin
	Bytes int64
	// File is its name if the source is a single file.
	File string `json:",omitempty"`
	// Fingerprint is the source's when it was copied, and Seal the copy's own.
	Fingerprint, Seal string
	Grants            []grant
	Users             []event.AttemptID
	Ordered, Used     time.Time
	Retired           bool
}

// grant says that a reader, which then meant that account, could read the source.
type grant struct {
	event.Reader
	UID int
}

func (e *entry) busy() bool { return len(e.Users) > 0 || e.checks > 0 }

func (e *entry) load() error { return jsonfile.Load(filepath.Join(e.dir, "record"), e) }
func (e *entry) save() error { return jsonfile.Save(filepath.Join(e.dir, "record"), e) }

func (e *entry) touch() error {
	e.Used = time.Now()
	return e.save()
}

func (e *entry) revoke(reader event.Reader) {
	e.Grants = slices.DeleteFunc(e.Grants, func(g grant) bool { return g.Reader == reader })
}

// files is the copy itself.
func (e *entry) files() string { return filepath.Join(e.dir, "own", content) }

// filesFor is the copy where an account can reach it.
func (e *entry) filesFor(as account.Account) string {
	if as.IsOwn() {
		return e.files()
	}
	return filepath.Join(e.dir, strconv.Itoa(as.UID), content)
}

// share links the files into a folder that only the account can enter. They stay the agent's, so it cannot change them.
func (e *entry) share(ctx context.Context, as account.Account) error {
	final := filepath.Dir(e.filesFor(as))
	if _, err := os.Lstat(final); err == nil {
		return nil
	}
	aside := filepath.Join(e.dir, "sharing")
	if err := errors.Join(os.RemoveAll(aside), os.Mkdir(aside, private)); err != nil {
		return err
	}
	err := walkCopy(ctx, e.files(), func(name string, info fs.FileInfo) error {
		to := filepath.Join(aside, content, name)
		if info.IsDir() {
			return errors.Join(os.Mkdir(to, open), os.Chmod(to, open))
		}
		return os.Link(filepath.Join(e.files(), name), to)
	})
	if err != nil {
		return err
	}
	if err := errors.Join(os.Chmod(aside, 0o500), os.Chown(aside, as.UID, as.GID)); err != nil {
		return err
	}
	return os.Rename(aside, final)
}
