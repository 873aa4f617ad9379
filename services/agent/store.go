package agent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/services/agent/jsonfile"
	"github.com/allotproject/allot/services/agent/supervisor"
)

// An attempt's folder is kept this long after its exit was reported.
const retention = 30 * 24 * time.Hour

// Empty files in an attempt's folder say what the log already knows.
const (
	startMark = "start.reported"
	exitMark  = "exit.reported"
)

// store is the node's folder.
type store struct {
	dir    string
	opened time.Time
	lock   *flock.Flock
	joined *membership // nil while the folder is new
}

func openStore(dir string) (*store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	s := &store{dir: dir, opened: time.Now(), lock: flock.New(filepath.Join(dir, "lock"))}
	if err := jsonfile.Load(s.membershipFile(), &s.joined); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", s.membershipFile(), err)
	}
	if locked, err := s.lock.TryLock(); !locked {
		return nil, errors.Join(fmt.Errorf("another agent is using %s", dir), err)
	}
	return s, nil
}

func (s *store) close() { _ = s.lock.Close() }

func (s *store) folder(id event.AttemptID) supervisor.Folder {
	return supervisor.Folder(filepath.Join(s.dir, "attempts", fmt.Sprintf("%d.%d", id.Job, id.Attempt)))
}

// checkRoom fails if the disk is too full for an attempt's record and first output.
func (s *store) checkRoom() error {
	const room = 256 << 10
	probe := filepath.Join(s.dir, "probe")
	defer os.Remove(probe)
	if err := os.WriteFile(probe, make([]byte, room), 0o600); supervisor.DiskFull(err) {
		return err
	}
	return nil
}

func (s *store) keepTidy(ctx context.Context) error {
	for {
		marks, _ := filepath.Glob(filepath.Join(s.dir, "attempts", "*", exitMark))
		for _, mark := range marks {
			if info, err := os.Stat(mark); err == nil && time.Since(info.ModTime()) > retention {
				_ = os.RemoveAll(filepath.Dir(mark))
			}
		}
		select {
		case <-time.After(6 * time.Hour):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func hasMark(folder supervisor.Folder, mark string) bool {
	_, err := os.Stat(folder.Path(mark))
	return err == nil
}

// setMark may fail unnoticed: a fact is then reported again, which does no harm.
func setMark(folder supervisor.Folder, mark string) {
	_ = os.WriteFile(folder.Path(mark), nil, 0o600)
}
