package agent

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/allotproject/allot/internal/eventlog"
	"github.com/allotproject/allot/internal/jsonfile"
)

// membership ties the folder to one log, by the node's first registration. Job ids mean nothing in another.
type membership struct {
	Seq  uint64    `json:"seq"`
	Time time.Time `json:"time"`
}

func (s *store) membershipFile() string { return filepath.Join(s.dir, "joined.json") }

// noteReported remembers the node's latest fact, as far as a write without a sync can.
func (s *store) noteReported(seq uint64) {
	_ = os.WriteFile(filepath.Join(s.dir, "reported"), fmt.Append(nil, seq), 0o600)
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
	return registration, jsonfile.Save(s.membershipFile(), membership{Seq: registration, Time: e.Head().Time})
}
