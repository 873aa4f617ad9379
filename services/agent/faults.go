package agent

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/gpu"
	"github.com/allotproject/allot/internal/supervisor"
)

// A GPU's rest doubles with each strike, up to a day. A week without one clears them.
const (
	longestGPURest = 24 * time.Hour
	strikesLapse   = 7 * 24 * time.Hour
)

// strike counts a fault or a failed check.
func (r *record) strike(now time.Time) {
	if r.Fault == "" && now.Sub(r.Struck) > strikesLapse {
		r.Strikes = 0
	}
	r.Strikes, r.Struck = r.Strikes+1, now
}

func (r record) rest(first time.Duration) time.Duration {
	rest := first
	for i := 1; i < r.Strikes && rest < longestGPURest; i++ {
		rest = min(2*rest, longestGPURest)
	}
	return rest
}

// reason is empty unless the GPU is condemned.
func (r record) reason() string {
	if r.Failed != "" {
		return r.Fault + "; " + r.Failed
	}
	return r.Fault
}

func (d *devices) watchXIDs(cards gpu.Cards) {
	if err := d.agent.Driver.WatchXIDs(cards); err != nil {
		d.agent.Logger.Warn("XID errors are not watched", "error", err)
	}
}

// heed condemns the GPUs that have shown a fault of their hardware, and tells jobs of their own errors.
func (d *devices) heed(sample gpu.Sample) {
	lists := d.agent.Watch.Faults
	for _, xid := range compactXIDs(d.agent.Driver.TakeXIDs()) {
		switch {
		case slices.Contains(lists.HardwareXIDs, xid.Number):
			d.condemn(xid.GPU, "it reported "+xid.String())
		case slices.Contains(lists.ApplicationXIDs, xid.Number):
			d.tellOf(xid, sample[xid.GPU])
		default:
			d.warnOnce("an XID is in neither list", xid.GPU, xid.String())
		}
	}
	for _, device := range d.agent.Inventory.Devices {
		uuid, reading := device.UUID, sample[device.UUID]
		if reading.Broken && d.records[uuid].Fault == "" {
			d.condemn(uuid, reading.Fault)
		}
		if count, r := reading.Uncorrected, d.records[uuid]; count != nil && *count != r.Uncorrected {
			if *count > r.Uncorrected { // it falls when the GPU is reset
				d.condemn(uuid, "its memory has had an uncorrectable ECC error")
			}
			r = d.records[uuid]
			r.Uncorrected = *count
			d.keep(uuid, r)
		}
	}
}

// compactXIDs leaves one of each in a storm.
func compactXIDs(xids []gpu.XID) (distinct []gpu.XID) {
	for _, xid := range xids {
		if !slices.Contains(distinct, xid) {
			distinct = append(distinct, xid)
		}
	}
	return distinct
}

// condemn withholds a GPU until it passes a check. If it is condemned already, its rest begins anew.
func (d *devices) condemn(uuid, cause string) {
	r := d.records[uuid]
	if r.Fault == "" {
		r.strike(time.Now())
		r.Fault = cause
		for _, h := range d.holds.on(uuid) {
			d.tell(h, fmt.Sprintf("%s is faulty: %s", uuid, cause))
		}
	}
	r.Struck = time.Now()
	d.keep(uuid, r)
}

// tellOf tells the jobs that may have caused an XID. The driver names the MIG instance, but never the process.
func (d *devices) tellOf(xid gpu.XID, reading gpu.Reading) {
	suspects := slices.DeleteFunc(d.holds.on(xid.GPU), func(h *hold) bool {
		instance, found := reading.Instance(h.place())
		return found && xid.Instance != gpu.Unknown && xid.Instance != instance.ID
	})
	text := fmt.Sprintf("%s reported %s", xid.GPU, xid)
	if len(suspects) > 1 {
		text += "; another job on it may be the cause"
	}
	for _, h := range suspects {
		d.tell(h, text)
	}
}

// blame makes a failure on a condemned GPU the node's fault.
func (d *devices) blame(uuids []string, exit event.Exit) event.Exit {
	for _, uuid := range uuids {
		if cause := d.records[uuid].Fault; cause != "" && exit.Cause() == event.Failure {
			exit.Fault, exit.Detail = true, fmt.Sprintf("%s is faulty: %s", uuid, cause)
		}
	}
	return exit
}

// watchFaults restores each condemned GPU that has rested and passes its check.
func (d *devices) watchFaults(ctx context.Context) error {
	a := d.agent
	if a.Driver == nil {
		return nil
	}
	return every(ctx, d.interval(), func() {
		for _, card := range a.Offered() {
			if struck, due := d.dueForCheck(card); due {
				if err := d.check(ctx, card); ctx.Err() == nil {
					d.conclude(card, struck, err)
				}
			}
		}
	})
}

func (d *devices) dueForCheck(card gpu.Card) (struck time.Time, due bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	r, reading := d.records[card.UUID], d.latest[card.UUID]
	return r.Struck, r.Fault != "" && time.Since(r.Struck) >= r.rest(d.agent.Watch.Faults.Rest) &&
		len(d.holds.on(card.UUID)) == 0 && reading.Fault == "" && d.stranger(card.Device, reading) == ""
}

// check runs the site's script, which may take minutes, with no lock held.
func (d *devices) check(ctx context.Context, card gpu.Card) error {
	a := d.agent
	if a.Watch.Faults.Check.Script == "" {
		return nil
	}
	env := append(supervisor.AgentEnvironment(), "ALLOT_NODE="+a.Name, "ALLOT_GPU="+card.UUID, fmt.Sprint("ALLOT_GPU_INDEX=", card.Index))
	return a.Watch.Faults.Check.Check(ctx, "its check", env)
}

// conclude restores a GPU only if the driver, too, has found nothing new during the check.
func (d *devices) conclude(card gpu.Card, struck time.Time, failure error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	reading := d.sample()[card.UUID]
	r := d.records[card.UUID]
	switch {
	case failure != nil:
		r.strike(time.Now())
		r.Failed = failure.Error()
	case reading.Fault != "" || !r.Struck.Equal(struck):
		r.strike(time.Now())
	default:
		r.Fault, r.Failed = "", ""
		d.watchXIDs(gpu.Cards{card}) // its fault may have kept that from working before
	}
	d.keep(card.UUID, r)
	d.look()
}
