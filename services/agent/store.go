package agent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/eventlog"
	"github.com/allotproject/allot/internal/supervisor"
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
	lock   *flock.Flock
	joined *membership // nil while the folder is new
}

// membership ties the folder to one log, by the node's first registration. Job ids mean nothing in another.
type membership struct {
	Seq  uint64    `json:"seq"`
	Time time.Time `json:"time"`
}

func openStore(dir string) (*store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	s := &store{dir: dir, lock: flock.New(filepath.Join(dir, "lock"))}
	if err := load(s.membershipFile(), &s.joined); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", s.membershipFile(), err)
	}
	if locked, err := s.lock.TryLock(); !locked {
		return nil, errors.Join(fmt.Errorf("another agent is using %s", dir), err)
	}
	return s, nil
}

func (s *store) close() { _ = s.lock.Close() }

func (s *store) membershipFile() string { return filepath.Join(s.dir, "joined.json") }

func (s *store) folder(id event.AttemptID) supervisor.Folder {
	return supervisor.Folder(filepath.Join(s.dir, "attempts", fmt.Sprintf("%d.%d", id.Job, id.Attempt)))
}

// noteReported remembers the node's latest fact, as far as a write without a sync can.
func (s *store) noteReported(seq uint64) {
	_ = os.WriteFile(filepath.Join(s.dir, "reported"), fmt.Append(nil, seq), 0o600)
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

// checkCluster refuses another log, or an older copy of this one, since its job ids would meet old records here.
func (s *store) checkCluster(ctx context.Context, log *eventlog.Log, lastFact uint64) error {
	if s.joined == nil {
		return nil
	}
	noted, _ := os.ReadFile(filepath.Join(s.dir, "reported"))
	reported, _ := strconv.ParseUint(string(noted), 10, 64)
	return log.Retry(ctx, "reading the log", func() error {
		if max(s.joined.Seq, reported) <= lastFact {
			first, err := log.Get(ctx, s.joined.Seq)
			if err != nil || first.Head().Time.Equal(s.joined.Time) {
				return err
			}
		}
		return eventlog.Permanent{Err: fmt.Errorf("%s knows of jobs that the log does not, so the log is new or restored; move that folder and the checkpoints away, or restore them too", s.dir)}
	})
}

// join returns the sequence of the first registration made with this folder, which is the given one if it is new.
func (s *store) join(ctx context.Context, log *eventlog.Log, registration uint64) (uint64, error) {
	if s.joined != nil {
		return s.joined.Seq, nil
	}
	e, err := log.Get(ctx, registration)
	if err != nil {
		return 0, err
	}
	return registration, save(s.membershipFile(), membership{Seq: registration, Time: e.Head().Time})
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

func reported(folder supervisor.Folder, mark string) bool {
	_, err := os.Stat(filepath.Join(string(folder), mark))
	return err == nil
}

// markReported may fail unnoticed: the fact is then reported again, which does no harm.
func markReported(folder supervisor.Folder, mark string) {
	_ = os.WriteFile(filepath.Join(string(folder), mark), nil, 0o600)
}
