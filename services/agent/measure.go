package agent

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/allotproject/allot/internal/counters"
	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/gpu"
	"github.com/allotproject/allot/internal/measure"
	"github.com/allotproject/allot/pkg/api"
)

// What an agent leaves in an attempt's folder for the next: that start-up is over, and the sums that it did not report.
const (
	underWayMark = "under-way"
	measuredFile = "measured.json"
)

const (
	// counterPatience is how long the watch over the GPUs may wait for the machine's counters.
	counterPatience = time.Second
	// longestSample is how many intervals a late sample may stand for.
	longestSample = 10
)

// gauge measures an attempt whose command has started.
type gauge struct {
	measure.Meter
	processes counters.Attempt
	// These are when the job last wrote each file.
	checkpointed, reported time.Time
}

// beginMeasuring passes over what the job has already written if an earlier agent may have counted that.
func (d *devices) beginMeasuring(t *attempt) {
	d.mu.Lock()
	defer d.mu.Unlock()
	h := d.holds[event.Assigned(t.assignment)]
	if h == nil {
		return
	}
	h.gauge = &gauge{Meter: measure.Meter{
		GPUs: h.GPUs, MilliCPUs: cmp.Or(t.limits().MilliCPUs, 1000*runtime.NumCPU()),
		Longest: longestSample * d.interval(), Last: time.Now(), UnderWay: reported(h.folder, underWayMark),
	}}
	if reported(h.folder, startMark) {
		rewritten(h.folder, checkpointFile, &h.gauge.checkpointed)
		rewritten(h.folder, metricFile, &h.gauge.reported)
	}
}

// count reads the machine's counters. It is called without the lock, so that no start or exit waits for it.
func (d *devices) count() counters.Reading {
	if d.agent.Inventory.Simulated { // many such nodes share a machine, and have no GPU figures to explain
		return counters.Reading{}
	}
	var attempts []counters.Attempt
	d.mu.Lock()
	for _, h := range d.holds {
		if h.gauge != nil {
			h.gauge.processes = counters.Attempt{Supervisor: h.folder.Supervisor(), Container: h.folder.Container()}
			attempts = append(attempts, h.gauge.processes)
		}
	}
	d.mu.Unlock()
	return d.counters.Read(attempts, counterPatience)
}

// measure adds a sample to an attempt's sums.
func (d *devices) measure(h *hold, sample gpu.Sample, shares map[*hold]gpu.Share, counted counters.Reading) {
	g := h.gauge
	if g == nil {
		return
	}
	s := measure.Sample{
		At: time.Now(), GPUs: make([]api.GPUUsage, len(h.GPUs)), Use: counted.Attempts[g.processes], Machine: counted.Machine,
		Checkpointed: rewritten(h.folder, checkpointFile, &g.checkpointed),
	}
	for i, uuid := range h.GPUs {
		s.GPUs[i] = sample[uuid].GPUUsage
	}
	if share, has := shares[h]; has {
		s.GPUs[0].MemoryUsedMiB = share.MemoryMiB
	}
	d.readMetric(h)
	starting := !g.UnderWay
	if g.Add(s) {
		d.reportMeasured(h)
	}
	if starting && g.UnderWay {
		markReported(h.folder, underWayMark)
	}
}

func (d *devices) readMetric(h *hold) {
	if !rewritten(h.folder, metricFile, &h.gauge.reported) {
		return
	}
	switch value, err := measure.ParseMetric(readReport(h.folder, metricFile)); {
	case err != nil:
		d.tell(h, "a line in $ALLOT_METRIC_FILE is ignored: "+err.Error())
	case value.Reports == 0:
		h.gauge.reported = time.Time{} // it is being rewritten, perhaps within one tick of the file's clock
	default:
		h.gauge.Report(value)
	}
}

// cut is nil if there is nothing to report.
func (d *devices) cut(h *hold) *event.AttemptMeasured {
	if h == nil || h.gauge == nil {
		return nil
	}
	d.readMetric(h)
	e := h.gauge.Cut()
	if e != nil {
		e.Node, e.AttemptID = d.agent.Name, event.Assigned(h.Assignment)
	}
	return e
}

// reportMeasured does not wait: facts are stored in order, so this one comes before an exit that follows it.
func (d *devices) reportMeasured(h *hold) {
	if e := d.cut(h); e != nil {
		d.agent.reporter.enqueue(e)
	}
}

// leaveMeasured keeps the unreported sums of a stopping agent.
func (d *devices) leaveMeasured() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, h := range d.holds {
		if e := d.cut(h); e != nil {
			data, err := json.Marshal(e)
			if err = cmp.Or(err, os.WriteFile(filepath.Join(string(h.folder), measuredFile), data, 0o600)); err != nil {
				d.agent.Logger.Warn("could not keep a job's measurements", "job", h.Job, "error", err)
			}
		}
	}
}

// takeUpMeasured removes them before it reports them, since a crash had better lose a span than count it twice.
func (d *devices) takeUpMeasured(h *hold) {
	path, e := filepath.Join(string(h.folder), measuredFile), &event.AttemptMeasured{}
	if data, err := os.ReadFile(path); err == nil && os.Remove(path) == nil && json.Unmarshal(data, e) == nil {
		d.agent.reporter.enqueue(e)
	}
}
