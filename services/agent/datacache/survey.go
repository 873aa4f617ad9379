package datacache

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/services/agent/account"
)

// block is the least that a file or folder takes of a disk.
const block = 4 << 10

// supplier is a source, as one reader may read it.
type supplier interface {
	survey(ctx context.Context) (survey, error)
	// copyTo fills a folder. If it outgrows what was surveyed, it asks for room as it goes.
	copyTo(ctx context.Context, dir string, surveyed survey, reserve func(bytes int64) error) error
}

func (c *Cache) supplierOf(order event.Order, as account.Account) supplier {
	if cluster.IsURL(order.Source) {
		return remote{Origin: order.Origin, options: &c.Options}
	}
	return shared{path: order.Source, as: as, open: order.Open, closed: order.Closed}
}

// survey is what can be told of some files without reading them.
type survey struct {
	fingerprint string
	bytes       int64  // zero if that is unknown
	file        string // its name, if there is just one and no folder
}

// tally adds files up to a survey.
type tally struct {
	digest hash.Hash
	bytes  int64
}

func newTally() *tally { return &tally{digest: sha256.New()} }

// add leaves out a folder's time, which a file that came and went would change.
func (t *tally) add(name string, info fs.FileInfo) {
	if info.IsDir() {
		fmt.Fprintf(t.digest, "%q\n", name)
		t.bytes += block
		return
	}
	fmt.Fprintf(t.digest, "%q %d %d %d\n", name, info.Size(), info.ModTime().UnixNano(), info.Mode())
	t.bytes += max(block, (info.Size()+block-1)/block*block)
}

func (t *tally) survey() survey {
	return survey{fingerprint: fmt.Sprintf("%x", t.digest.Sum(nil)), bytes: t.bytes}
}

// walkCopy follows no link.
func walkCopy(ctx context.Context, dir string, visit func(name string, info fs.FileInfo) error) error {
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, found fs.DirEntry, err error) error {
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		info, err := found.Info()
		if err != nil {
			return err
		}
		return visit(name, info)
	})
}

func surveyCopy(ctx context.Context, dir string) (survey, error) {
	t := newTally()
	err := walkCopy(ctx, dir, func(name string, info fs.FileInfo) error {
		t.add(name, info)
		return nil
	})
	return t.survey(), err
}

// seal makes a new copy the agent's, read-only, and safe from a crash.
func seal(ctx context.Context, dir string) (survey, error) {
	err := walkCopy(ctx, dir, func(name string, info fs.FileInfo) error {
		path, mode := filepath.Join(dir, name), fs.FileMode(0o444)
		switch {
		case info.Mode().Type() == fs.ModeSymlink:
			return nil // a job follows it with no more access than its own
		case info.IsDir():
			mode = open
		case !info.Mode().IsRegular():
			return fmt.Errorf("%s is neither a file nor a folder", name)
		case info.Mode()&0o100 != 0:
			mode = 0o555
		}
		if err := errors.Join(os.Lchown(path, os.Geteuid(), -1), os.Chmod(path, mode)); err != nil {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		return errors.Join(file.Sync(), file.Close())
	})
	if err != nil {
		return survey{}, err
	}
	return surveyCopy(ctx, dir)
}
