package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/eventlog"
	"github.com/allotproject/allot/internal/gpu"
	"github.com/allotproject/allot/internal/node"
	"github.com/allotproject/allot/pkg/api"
)

// devices withholds the GPUs that must not be given out, and sends their telemetry.
//
// Whatever is on a GPU that no attempt holds is foreign. That needs no tracing of processes through containers, and
// is enough because the GPUs are also read just before each attempt starts and just before its exit is reported.
type devices struct {
	agent *agent
	feed  *eventlog.TelemetryFeed

	mu      sync.Mutex
	holds   holds
	sick    string // how the health script has failed
	trouble trouble
	offered []event.Device
}

// newDevices takes the first look, so that not even the node's registration offers a GPU that it should not.
func newDevices(ctx context.Context, a *agent) (*devices, error) {
	d := &devices{agent: a, feed: a.Log.NewTelemetryFeed(), holds: holds{}}
	if err := a.Log.Retry(ctx, "reading the allocation", func() error { return d.findHolds(ctx) }); err != nil {
		return nil, err
	}
	d.sick = d.checkHealth(ctx)
	sample := d.sample()
	d.adopt(d.judge(sample))
	d.publish(sample)
	return d, ctx.Err()
}

// registration tells the cluster what the node offers now.
func (d *devices) registration() *event.NodeRegistered {
	e := &event.NodeRegistered{OnNode: event.OnNode{Node: d.agent.Name}, Inventory: d.agent.Inventory}
	e.Devices, e.Unhealthy = d.offered, d.unfit()
	return e
}

// unfit says why the node takes no work at all, if that is so.
func (d *devices) unfit() string { return cmp.Or(d.sick, d.trouble.full, d.trouble.resting) }

// announce registers the node again, after a change in its fitness.
func (d *devices) announce() {
	d.adopt(d.judge(d.sample()))
	d.agent.reportUnlessLeaving(d.registration())
}

func (d *devices) watch(ctx context.Context) error {
	return every(ctx, cmp.Or(d.agent.Watch.Interval, node.DefaultSampleInterval), func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.publish(d.look())
	})
}

// claim lets an attempt have its GPUs, unless one of them or the node has gone bad since the solver chose them.
func (d *devices) claim(assignment api.Assignment) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.look()
	if unfit := d.unfit(); unfit != "" {
		return errors.New(unfit)
	}
	for _, device := range d.offered {
		if device.Withheld != "" && slices.Contains(assignment.GPUs, device.UUID) {
			return fmt.Errorf("%s is withheld: %s", device.UUID, device.Withheld)
		}
	}
	for _, uuid := range assignment.GPUs {
		if !slices.ContainsFunc(d.offered, func(device event.Device) bool { return device.UUID == uuid }) {
			return fmt.Errorf("the node no longer offers %s", uuid)
		}
	}
	d.newHold(assignment)
	return nil
}

// release comes before the report of an exit, so that a GPU with something left on it is never free in between.
func (d *devices) release(id event.AttemptID) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.holds, id)
	d.look()
}

// look registers the node again if what it can offer has changed.
func (d *devices) look() gpu.Sample {
	sample := d.sample()
	if d.adopt(d.judge(sample)) {
		d.agent.reportUnlessLeaving(d.registration())
	}
	return sample
}

// sample also reads the GPUs that are not offered, since the loss of any can change CUDA's indexes.
func (d *devices) sample() gpu.Sample {
	a := d.agent
	if a.Driver == nil {
		return nil
	}
	return a.Driver.Sample(a.Cards)
}

func (d *devices) judge(sample gpu.Sample) []event.Device {
	verdicts := slices.Clone(d.agent.Inventory.Devices)
	for i, device := range verdicts {
		reading, foreign := sample[device.UUID], ""
		if occupant := reading.Occupant(device, d.agent.Watch.Ignored); occupant != "" && len(d.holds.on(device.UUID)) == 0 {
			foreign = occupant + " holds its memory, outside any job that has this GPU"
		}
		verdicts[i].Withheld = cmp.Or(reading.Fault, d.unfit(), foreign)
	}
	return verdicts
}

// adopt makes the verdicts the node's offer, and reports whether that is a change.
func (d *devices) adopt(verdicts []event.Device) (changed bool) {
	for i, device := range verdicts {
		switch {
		case d.offered == nil && device.Withheld == "", d.offered != nil && d.offered[i] == device:
			continue
		case device.Withheld == "":
			d.agent.Logger.Info("offering a GPU again", "gpu", device.UUID)
		default:
			d.agent.Logger.Warn("withholding a GPU", "gpu", device.UUID, "reason", device.Withheld)
		}
		changed = true
	}
	d.offered = verdicts
	return changed
}

func every(ctx context.Context, interval time.Duration, do func()) error {
	for tick := time.Tick(interval); ; {
		select {
		case <-tick:
			do()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
