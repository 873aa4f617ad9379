package agent

import (
	"context"
	"errors"
	"time"

	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/model/event"
)

func (a *agent) register(ctx context.Context) (err error) {
	if a.reporter, err = newReporter(ctx, a.Log, a.desk); err != nil {
		return err
	}
	if err := a.store.checkCluster(ctx, a.Log, a.desk, a.reporter.fence.Last); err != nil {
		return err
	}
	if a.store.joined == nil && a.reporter.fence.Last > 0 {
		if err := a.checkNameFree(ctx); err != nil {
			return err
		}
	}
	a.reporter.stored = a.store.noteReported
	if a.devices, err = newDevices(ctx, a); err != nil {
		return err
	}
	var first event.Event = a.devices.registration()
	if a.askedToLeave() {
		first = &event.NodeLeft{OnNode: a.on()}
	}
	if err := a.reporter.append(ctx, []fact{{Event: first}}); err != nil {
		return err
	}
	if a.amnesia, err = a.store.join(ctx, a.Log, a.desk, a.reporter.fence.Last); err != nil {
		return err
	}
	a.Logger.Info("registered", "gpus", len(a.Inventory.Devices), "simulated", a.Inventory.Simulated)
	return nil
}

// checkNameFree listens for a namesake before a new folder takes over a known node, which gives up that node's jobs.
func (a *agent) checkNameFree(ctx context.Context) error {
	heard := make(chan struct{}, 1)
	stop, err := a.Log.OnHeartbeat(a.Name, func(string) {
		if len(heard) == 0 {
			heard <- struct{}{}
		}
	})
	if err != nil {
		return err
	}
	defer stop()
	select {
	case <-heard:
		return errors.New("another agent is running under that name; give each node its own with --node")
	case <-time.After(2 * eventlog.HeartbeatInterval):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
