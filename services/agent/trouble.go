package agent

import (
	"context"
	"fmt"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
)

// A node that fails to start one job after another rests, each time twice as long, so that it cannot fail the whole queue.
const (
	firstRest   = 10 * time.Second
	longestRest = 10 * time.Minute
)

// trouble is what the node's attempts have shown to be wrong with it.
type trouble struct {
	unstarted api.JobID // the last job that it could not start, unless it has started one since
	rest      time.Duration
	restEnds  time.Time
	resting   string // why
	full      string // how its disk has refused a write
}

// started clears the node's record.
func (d *devices) started() {
	d.amend(func(t *trouble) { t.unstarted, t.rest = 0, 0 })
}

// couldNotStart rests the node, unless only one job is affected: a prolog may have its reasons to refuse that one.
func (d *devices) couldNotStart(job api.JobID, exit event.Exit) {
	d.amend(func(t *trouble) {
		if t.resting == "" && t.unstarted != 0 && (t.unstarted != job || t.rest > 0) {
			t.rest = min(max(firstRest, 2*t.rest), longestRest)
			t.restEnds = time.Now().Add(t.rest)
			t.resting = fmt.Sprintf("it rests for %s, since jobs fail to start: %s", t.rest, exit.Detail)
		}
		t.unstarted = job
	})
}

// checkDisk withholds the node while it has no room for an attempt's record.
func (d *devices) checkDisk() {
	full := ""
	if err := d.agent.store.checkRoom(); err != nil {
		full = "the node's disk is full: " + err.Error()
	}
	d.amend(func(t *trouble) { t.full = full })
}

// watchTrouble offers the node again when its trouble is over.
func (d *devices) watchTrouble(ctx context.Context) error {
	return every(ctx, time.Second, func() {
		var full bool
		d.amend(func(t *trouble) {
			if full = t.full != ""; time.Now().After(t.restEnds) {
				t.resting = ""
			}
		})
		if full {
			d.checkDisk()
		}
	})
}

// amend registers the node again if the change bears on whether it takes work.
func (d *devices) amend(change func(*trouble)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	before := d.unfit()
	if change(&d.trouble); d.unfit() != before {
		d.announce()
	}
}
