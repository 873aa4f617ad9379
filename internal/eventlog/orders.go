package eventlog

import (
	"context"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/allotproject/allot/internal/event"
)

// FollowOrders hands the latest list of what a node should be staging, and each later one, to apply.
func (l *Log) FollowOrders(ctx context.Context, node string, apply func(*event.DataOrdered)) error {
	from := jetstream.OrderedConsumerConfig{
		DeliverPolicy:  jetstream.DeliverLastPolicy,
		FilterSubjects: []string{subject(event.Solver, event.OrdersTopic(node))},
	}
	return l.Retry(ctx, "following orders for data", func() error {
		return consume(ctx, l.events, from, func(message jetstream.Msg, meta *jetstream.MsgMetadata) error {
			e, err := decode(message.Subject(), message.Headers(), message.Data(), meta.Sequence.Stream, meta.Timestamp)
			if ordered, ok := e.(*event.DataOrdered); ok {
				apply(ordered)
			}
			return err
		})
	})
}
