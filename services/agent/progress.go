package agent

import (
	"context"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/services/agent/supervisor"
)

// A job reports on itself by writing these files.
const (
	progressFile   = "progress"
	checkpointFile = "checkpoint"
	metricFile     = "metric"
)

// The files are read every second, and at most one change a minute goes into the log.
const (
	progressPoll     = time.Second
	progressInterval = time.Minute
)

// progress passes on what a job writes about itself.
type progress struct {
	attempt      *attempt
	permille     int
	checkpointed time.Time
}

func (p *progress) follow(ctx context.Context, gone <-chan struct{}) {
	for pause := progressPoll; ; {
		select {
		case <-time.After(pause):
		case <-gone:
			p.report(ctx) // a last checkpoint decides how much work is lost
			return
		case <-ctx.Done():
			return
		}
		if pause = progressPoll; p.report(ctx) {
			pause = progressInterval
		}
	}
}

// report says whether there was anything new.
func (p *progress) report(ctx context.Context) bool {
	t := p.attempt
	e := &event.AttemptProgressed{OnNode: t.agent.on(), AttemptID: t.id()}
	if permille := int(math.Round(1000 * readProgress(t.folder))); permille > 0 && permille != p.permille {
		e.Permille, p.permille = permille, permille
	}
	if rewritten(t.folder, checkpointFile, &p.checkpointed) {
		e.CheckpointAge = new(api.Duration)
	}
	return (e.Permille > 0 || e.CheckpointAge != nil) && t.agent.reporter.enqueueFact(fact{e, e.CheckpointAge, p.checkpointed}).wait(ctx) == nil
}

// readProgress understands 0.42, 42% and 420/1000. Anything else, such as a half-written file, is zero.
func readProgress(folder supervisor.Folder) float64 {
	part, whole, divided := strings.Cut(strings.Replace(readReport(folder, progressFile), "%", "/100", 1), "/")
	if !divided {
		whole = "1"
	}
	done, _ := strconv.ParseFloat(strings.TrimSpace(part), 64)
	total, _ := strconv.ParseFloat(strings.TrimSpace(whole), 64)
	if fraction := done / total; fraction > 0 && fraction <= 1 {
		return fraction
	}
	return 0
}

// readReport gives the end of a file that the job writes, or nothing if that is not a plain file.
func readReport(folder supervisor.Folder, name string) string {
	const most = 256
	path := filepath.Join(folder.Reports(), name)
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0) // a link could lead to what only the agent may read
	if err != nil {
		return ""
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() { // a pipe would make us wait
		return ""
	}
	content, _ := io.ReadAll(io.NewSectionReader(file, max(0, info.Size()-most), most))
	return string(content)
}

// rewritten reports whether the job has written a file since a time, and moves the time on to that.
func rewritten(folder supervisor.Folder, name string, since *time.Time) bool {
	info, err := os.Lstat(filepath.Join(folder.Reports(), name))
	if err != nil || !info.ModTime().After(*since) {
		return false
	}
	*since = info.ModTime()
	return true
}
