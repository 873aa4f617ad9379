package monitor

import (
	"context"
	"fmt"
	"maps"
	"sync/atomic"
	"time"

	"github.com/allotproject/allot/pkg/model/event"
)

// Part is one service or agent. It is read without that one's lock, so one that hangs still shows how far behind it is.
type Part struct {
	writer  event.Writer
	process *Process
	started atomic.Bool
	seq     atomic.Uint64
	refused atomic.Pointer[error]
}

// Expect keeps the process unready until a part has started, or started again.
func (p *Process) Expect(writer event.Writer) *Part {
	part := &Part{writer: writer, process: p}
	if p != nil {
		p.failures.WithLabelValues(serviceOf(writer)) // from zero, or a rate would miss the first
		p.conflicts.WithLabelValues(serviceOf(writer))
		p.mu.Lock()
		defer p.mu.Unlock()
		p.parts[writer] = part
	}
	return part
}

// Started says that the part has caught up with the log, and works.
func (part *Part) Started() { part.started.Store(true) }

// Stopped undoes that.
func (part *Part) Stopped() { part.started.Store(false) }

// Appended says how the part's latest try to store a decision went. Nil is also for having nothing to store.
func (part *Part) Appended(err error) {
	if err == nil {
		part.refused.Store(nil)
	} else {
		part.refused.Store(&err)
	}
}

// unready is empty, or completes a sentence about the part.
func (part *Part) unready() string {
	if !part.started.Load() {
		return "is starting"
	}
	if err := part.refused.Load(); err != nil {
		return fmt.Sprint("cannot append to the log: ", *err)
	}
	return ""
}

// Leave says that the process no longer has the part.
func (part *Part) Leave() {
	if p := part.process; p != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.parts, part.writer)
	}
}

// Reached says how much of the log a service has folded.
func (part *Part) Reached(seq uint64) { part.seq.Store(seq) }

// Decided records how long a decision took.
func (part *Part) Decided(took time.Duration) {
	if part.process != nil {
		part.process.decisions.WithLabelValues(string(part.writer)).Observe(took.Seconds())
	}
}

// lag is zero for an agent, which does not follow the whole log.
func (part *Part) lag(end uint64) uint64 {
	if _, isAgent := part.writer.Node(); isAgent {
		return 0
	}
	return end - min(end, part.seq.Load())
}

func (p *Process) present() map[event.Writer]*Part {
	p.mu.Lock()
	defer p.mu.Unlock()
	return maps.Clone(p.parts)
}

var (
	ready = NewGauge("allot_ready", "Whether a service has started, and can read the log and append to it.", "service")
	lag   = NewGauge("allot_log_lag_events", "Events in the log that a service has yet to fold.", "service")
)

func (p *Process) collect(scrape Scrape) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	end, err := p.end(ctx)
	unready := map[string]bool{}
	for writer, part := range p.present() {
		service := serviceOf(writer)
		unready[service] = unready[service] || err != nil || part.unready() != ""
		if err == nil && service == string(writer) {
			scrape.Set(lag, float64(part.lag(end)), service)
		}
	}
	for service, is := range unready {
		scrape.Flag(ready, !is, service)
	}
}
