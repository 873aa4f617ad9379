package reclamation

import (
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
)

// flatOut is the utilization from which a GPU may be spinning.
const flatOut = 95

// use is what a job does with one GPU.
type use int

const (
	unknown use = iota
	idle
	spinning // flat out at low power, as in a collective that waits for a peer
	working
)

// gauge follows one GPU of one attempt.
type gauge struct {
	use   use
	since time.Time
	// stalled is since when it has been either idle or spinning.
	stalled time.Time
	// wasBusy and wasWorking are when it last ceased to be so.
	wasBusy, wasWorking time.Time
	// awoke is when it was first busy, or first again after being idle for longer than its rule allows.
	awoke time.Time
}

func (g *gauge) busy() bool { return g.use >= spinning }

func (g *gauge) busySince(t time.Time) bool { return g.busy() || g.wasBusy.After(t) }

func (g *gauge) read(next use, rule *cluster.IdleRule, now time.Time) {
	if next == g.use {
		return
	}
	if next >= spinning && !g.busySince(now.Add(-rule.After.Std())) {
		g.awoke = now
	}
	if g.busy() {
		g.wasBusy = now
	}
	if g.use == working {
		g.wasWorking = now
	}
	if g.use == unknown || g.use == working {
		g.stalled = now
	}
	g.use, g.since = next, now
}

// panel is an attempt's gauges on one node.
type panel struct {
	gauges               []gauge
	threshold, hungPower int // by which they were read

	progress float64
	moved    time.Time // when its progress last changed
}

// sight is a node's latest figures, and the unbroken run of them that this process has heard.
type sight struct {
	eventlog.Telemetry
	at     time.Time
	panels map[event.AttemptID]*panel
}

func (v *sight) fresh(now time.Time) bool { return v != nil && now.Sub(v.at) <= eventlog.TelemetryLife }

// Watch implements [runner.Watcher].
func (c *core) Watch(s *state.State, t eventlog.Telemetry, now time.Time) {
	node := s.Nodes.Find(t.Node)
	if node == nil || !c.silent[t.Node].IsZero() {
		return
	}
	last, next := c.sights[t.Node], &sight{Telemetry: t, at: now, panels: map[event.AttemptID]*panel{}}
	for _, hold := range node.Holds {
		if job := s.Working(hold); job != nil && watched(job) {
			if id := job.AttemptID(); last.fresh(now) {
				next.panels[id] = last.panels[id]
			}
			next.read(node, hold, c.rule(s, job), now)
		}
	}
	c.sights[t.Node] = next
}

// panelOf is nil while nothing is known. A node repeats itself only now and then, so an attempt that has just
// started takes up the figures that stand.
func (c *core) panelOf(s *state.State, job *state.Job, name string, now time.Time) *panel {
	v, id := c.sights[name], job.AttemptID()
	if !v.fresh(now) {
		return nil
	}
	if rule := c.rule(s, job); !v.panels[id].follows(rule) {
		node := s.Nodes.Find(name)
		for _, hold := range node.Holds {
			if event.Assigned(hold) == id {
				v.read(node, hold, rule, now)
			}
		}
	}
	return v.panels[id]
}

func (p *panel) follows(rule *cluster.IdleRule) bool {
	return p != nil && p.threshold == rule.Threshold && p.hungPower == rule.HungPower
}

func (v *sight) read(node *state.Node, hold api.Assignment, rule *cluster.IdleRule, now time.Time) {
	id := event.Assigned(hold)
	p, own := v.panels[id], v.Attempt(id)
	if !p.follows(rule) {
		p = &panel{gauges: make([]gauge, len(hold.GPUs)), threshold: rule.Threshold, hungPower: rule.HungPower, progress: -1}
		v.panels[id] = p
	}
	switch {
	case own.Progress == nil:
		p.progress = max(0, p.progress)
	case p.progress >= 0 && p.progress != *own.Progress: // a first reading is no change
		p.moved = now
		fallthrough
	default:
		p.progress = *own.Progress
	}
	for i, uuid := range hold.GPUs {
		device := v.GPUs[uuid]
		busy := percent(device.Utilization)
		if hold.Slice.Milli > 0 || len(node.Holders(uuid)) > 1 {
			busy = ownShare(own.Utilization, busy, hold.Slice, rule)
		}
		if hold.Slice.Milli > 0 {
			device.PowerWatts = nil // a part of a GPU draws little even when it is flat out
		}
		p.gauges[i].read(classify(busy, device, rule), rule, now)
	}
}

func percent(figure *int) *float64 {
	if figure == nil {
		return nil
	}
	return new(float64(*figure))
}

// ownShare is the utilization of a job that has a GPU not to itself. The device's figure speaks for it only when idle.
func ownShare(own, device *float64, slice api.Slice, rule *cluster.IdleRule) *float64 {
	if own != nil || device == nil {
		return own
	}
	most := *device
	if slice.MIG != "" { // a small instance can be busy on a device that looks idle
		most *= float64(event.Whole) / float64(slice.Milli)
	}
	if most < float64(rule.Threshold) {
		return &most
	}
	return nil
}

func classify(busy *float64, device api.GPUUsage, rule *cluster.IdleRule) use {
	watts, limit := device.PowerWatts, device.PowerLimitWatts
	switch {
	case busy == nil:
		return unknown
	case *busy < float64(rule.Threshold):
		return idle
	case *busy >= flatOut && watts != nil && limit != nil && *watts*100 < *limit*rule.HungPower:
		return spinning
	}
	return working
}
