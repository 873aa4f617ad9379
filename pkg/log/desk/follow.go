package desk

import (
	"context"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/model/event"
)

// recheckInterval is how often a node asks for what the log has republished, in case that was lost on the way.
const recheckInterval = 10 * time.Second

// LatestAllocation is nil for a node that has never had one.
func (c Client) LatestAllocation(ctx context.Context) (*event.Allocation, error) {
	e, err := c.latest(ctx, event.AllocationTopic(c.Node))
	allocation, _ := e.(*event.Allocation)
	return allocation, err
}

func (c Client) latest(ctx context.Context, topic string) (event.Event, error) {
	stored, err := call[eventlog.Stored](ctx, c, verbLatest, topic)
	if err != nil {
		return nil, err
	}
	return stored.Decode()
}

// Follow hands the latest event of one of the node's topics, and each later one, to apply.
func Follow[E event.Event](ctx context.Context, c Client, log *eventlog.Log, topic string, apply func(E)) error {
	var mu sync.Mutex
	var seen uint64
	take := func(e event.Event, err error) error {
		mu.Lock()
		defer mu.Unlock()
		if wanted, ok := e.(E); ok && e.Head().Seq > seen && ctx.Err() == nil {
			seen = e.Head().Seq
			apply(wanted)
		}
		return err
	}
	subscription, err := c.Conn.Subscribe("allot."+topic, func(message *nats.Msg) {
		_ = take(eventlog.Republished(event.Solver, message).Decode()) // the next check meets the same error
	})
	if err != nil {
		return err
	}
	reconnects := c.Conn.StatusChanged(nats.CONNECTED)
	defer func() {
		c.Conn.RemoveStatusListener(reconnects)
		_ = subscription.Unsubscribe()
		_ = take(nil, nil) // waits for a call of apply
	}()
	for tick := time.Tick(recheckInterval); ; {
		if err := log.Retry(ctx, "following "+topic, func() error { return take(c.latest(ctx, topic)) }); err != nil {
			return err
		}
		select {
		case <-reconnects:
		case <-tick:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
