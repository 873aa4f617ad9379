package agent

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/allotproject/allot/pkg/log/desk"
	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/services/agent/jsonfile"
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
func (s *store) checkCluster(ctx context.Context, log *eventlog.Log, services desk.Client, lastFact uint64) error {
	if s.joined == nil {
		return nil
	}
	noted, _ := os.ReadFile(filepath.Join(s.dir, "reported"))
	reported, _ := strconv.ParseUint(string(noted), 10, 64)
	return log.Retry(ctx, "reading the log", func() error {
		if max(s.joined.Seq, reported) <= lastFact {
			first, err := services.Date(ctx, s.joined.Seq)
			if err != nil || first.Equal(s.joined.Time) {
				return err
			}
		}
		return eventlog.Permanent{Err: fmt.Errorf("%s knows of jobs that the log does not, so the log is new or restored; move that folder away, or restore it too", s.dir)}
	})
}

// join returns the sequence of the first registration made with this folder, which is the given one if it is new.
func (s *store) join(ctx context.Context, log *eventlog.Log, services desk.Client, registration uint64) (uint64, error) {
	if s.joined != nil {
		return s.joined.Seq, nil
	}
	var date time.Time
	err := log.Retry(ctx, "reading the log", func() (err error) {
		date, err = services.Date(ctx, registration)
		return err
	})
	if err != nil {
		return 0, err
	}
	return registration, jsonfile.Save(s.membershipFile(), membership{Seq: registration, Time: date})
}
