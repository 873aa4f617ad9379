package agent

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/eventlog"
	"github.com/allotproject/allot/internal/supervisor"
	"github.com/allotproject/allot/pkg/api"
)

const (
	shipInterval = 250 * time.Millisecond
	// Past its first generousBytes, so that one job cannot crowd out the others' output, only the latest piece is shipped
	// now and then, and the last finalBytes at the end, and allot's own notes. The rest stays on the node.
	generousBytes  = 32 << 20
	sparseInterval = 30 * time.Second
	finalBytes     = 4 << 20
	// finishTimeout bounds how long output may hold up the report that frees the GPUs.
	finishTimeout = 10 * time.Second
)

// shipper copies an attempt's output file to the server.
type shipper struct {
	log     *eventlog.Log
	node    string
	id      event.AttemptID
	rank    int
	folder  supervisor.Folder
	resumed bool // an earlier agent may have shipped some
	offset  int64
}

func (s *shipper) follow(ctx context.Context, gone <-chan struct{}) {
	ticker := time.NewTicker(shipInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			_ = s.ship(ctx, eventlog.MaxOutputPiece) // the next tick tries again
			if s.offset > generousBytes {
				ticker.Reset(sparseInterval)
			}
		case <-gone:
			return
		case <-ctx.Done():
			return
		}
	}
}

// finish ships the rest, so that the output of a finished job is complete. It outwaits an outage of the server,
// which holds up the exit's report as well, but not a server that refuses the output.
func (s *shipper) finish(ctx context.Context) {
	deadline := time.Now().Add(finishTimeout)
	_ = s.log.Retry(ctx, "shipping output", func() error {
		err := s.ship(ctx, finalBytes)
		if !s.log.Conn().IsConnected() {
			deadline = time.Now().Add(finishTimeout)
		}
		if time.Now().After(deadline) {
			return nil
		}
		return err
	})
}

func (s *shipper) ship(ctx context.Context, tail int64) error {
	info, err := os.Stat(s.folder.Output())
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() <= s.offset {
		return nil
	}
	if err != nil {
		return err
	}
	if s.resumed {
		if s.offset, err = s.log.OutputEnd(ctx, s.node, s.id); err != nil {
			return err
		}
		s.resumed = false
	}
	file, err := os.Open(s.folder.Output())
	if err != nil {
		return err
	}
	defer file.Close()
	for s.offset < info.Size() {
		if s.offset >= generousBytes {
			s.offset = s.folder.SkipTo(s.offset, info.Size()-tail)
		}
		data := make([]byte, min(info.Size()-s.offset, eventlog.MaxOutputPiece))
		if _, err := io.ReadFull(io.NewSectionReader(file, s.offset, int64(len(data))), data); err != nil {
			return err
		}
		if err := s.log.AppendOutput(ctx, s.id.Job, api.Output{Attempt: s.id.Attempt, Node: s.node, Rank: s.rank, Offset: s.offset, Data: data}); err != nil {
			s.resumed = true // it may have been stored all the same
			return err
		}
		s.offset += int64(len(data))
	}
	return nil
}
