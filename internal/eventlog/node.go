package eventlog

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/allotproject/allot/internal/event"
)

// An agent may have no consumer, which it could aim at any subject. So it fetches its few events one by one, whenever
// the stream republishes one, after each reconnect, and at this interval in case that notice was lost.
const recheckInterval = 10 * time.Second

// Join is [Open] for an agent with a node's credential. It creates nothing, and waits for a service to have done so.
func Join(ctx context.Context, conn *nats.Conn, logger *slog.Logger) (*Log, error) {
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(requestTimeout))
	if err != nil {
		return nil, err
	}
	l := &Log{js: js, logger: logger, Confined: true}
	return l, l.Retry(ctx, "waiting for a service to create the log", func() (err error) {
		if l.events, err = js.Stream(ctx, logStream); err == nil {
			l.envs, err = js.Stream(ctx, envConfig.Name)
		}
		if err == nil {
			l.output, err = js.Stream(ctx, outputStream)
		}
		return err
	})
}

// LatestAllocation is nil for a node that has never had one.
func (l *Log) LatestAllocation(ctx context.Context, node string) (*event.Allocation, error) {
	e, err := l.last(ctx, subject(event.Solver, event.AllocationTopic(node)))
	allocation, _ := e.(*event.Allocation)
	return allocation, err
}

// FollowAllocations hands a node's latest allocation, and each later one, to apply.
func (l *Log) FollowAllocations(ctx context.Context, node string, apply func(*event.Allocation)) error {
	return follow(ctx, l, "following allocations", event.AllocationTopic(node), apply)
}

// FollowOrders hands the latest list of what a node should be staging, and each later one, to apply.
func (l *Log) FollowOrders(ctx context.Context, node string, apply func(*event.DataOrdered)) error {
	return follow(ctx, l, "following orders for data", event.OrdersTopic(node), apply)
}

func follow[E event.Event](ctx context.Context, l *Log, doing, topic string, apply func(E)) error {
	notices := make(chan struct{}, 1)
	subscription, err := l.Conn().Subscribe("allot."+topic, func(*nats.Msg) {
		if len(notices) == 0 {
			notices <- struct{}{}
		}
	})
	if err != nil {
		return err
	}
	defer func() { _ = subscription.Unsubscribe() }()
	reconnects := l.Conn().StatusChanged(nats.CONNECTED)
	defer l.Conn().RemoveStatusListener(reconnects)

	stored, seen := subject(event.Solver, topic), uint64(0)
	take := func(e event.Event) {
		seen = e.Head().Seq
		if wanted, ok := e.(E); ok {
			apply(wanted)
		}
	}
	for tick, fetched := time.Tick(recheckInterval), time.Now(); ; {
		err := l.Retry(ctx, doing, func() error {
			// A node that was away takes only the latest, or it would start work that has since gone elsewhere.
			if seen > 0 && time.Since(fetched) < recheckInterval+time.Second {
				return l.walk(ctx, stored, seen+1, take)
			}
			e, err := l.last(ctx, stored)
			if e != nil && e.Head().Seq > seen {
				take(e)
			}
			return err
		})
		if err != nil {
			return err
		}
		fetched = time.Now()
		select {
		case <-notices:
		case <-reconnects:
		case <-tick:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// walk visits all under a subject from a sequence on.
func (l *Log) walk(ctx context.Context, subject string, from uint64, visit func(event.Event)) error {
	for {
		e, err := decodeStored(l.events.GetMsg(ctx, from, jetstream.WithGetMsgSubject(subject)))
		if e == nil {
			return err
		}
		visit(e)
		from = e.Head().Seq + 1
	}
}

// last is the latest event under a subject, or nil. It looks back past what is none, since any user can have the
// server drop an acknowledgement there by naming the subject as a reply's.
func (l *Log) last(ctx context.Context, subject string) (event.Event, error) {
	e, err := decodeStored(l.events.GetLastMsgForSubject(ctx, subject))
	stray, ok := e.(*event.Skipped)
	if !ok {
		return e, err
	}
	var found event.Event
	for from, span := stray.Seq, uint64(64); found == nil && err == nil && from > 1; span *= 8 {
		from -= min(span, from-1)
		err = l.walk(ctx, subject, from, func(e event.Event) {
			if _, stray := e.(*event.Skipped); !stray {
				found = e
			}
		})
	}
	if err != nil {
		return nil, err
	}
	return found, nil
}

// decodeStored is nil if there was no such message.
func decodeStored(message *jetstream.RawStreamMsg, err error) (event.Event, error) {
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return decode(message.Subject, message.Header, message.Data, message.Sequence, message.Time)
}
