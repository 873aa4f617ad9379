package eventlog

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/allotproject/allot/pkg/model/event"
)

const (
	// dutyTimeout bounds one try at one event.
	dutyTimeout = 10 * time.Second
	dutyWorkers = 16
	// dutyLookBack is for a duty that is new. Services start in any order, so events may be waiting already.
	dutyLookBack = time.Hour
)

// Duty is something to be done outside the log for each event of some kinds. The server remembers what is done, and
// shares the events among all who perform the same duty. One is done twice only if its performer dies in the middle.
type Duty struct {
	Name  string
	Kinds []reflect.Type
	// Do is tried again after each of Pauses, unless its error is [Permanent]. Other events go ahead meanwhile.
	Do     func(context.Context, event.Event) error
	Pauses []time.Duration
}

// Perform returns when ctx has ended and the tries under way have too.
func (l *Log) Perform(ctx context.Context, duty Duty) error {
	var workers errgroup.Group
	workers.SetLimit(dutyWorkers)
	defer func() { _ = workers.Wait() }()
	return l.Retry(ctx, "reading events for "+duty.Name, func() error {
		consumer, err := l.ensureConsumer(ctx, duty)
		if err != nil {
			return err
		}
		return receive(ctx, consumer, jetstream.PullMaxMessages(dutyWorkers), func(message jetstream.Msg, meta *jetstream.MsgMetadata) error {
			workers.Go(func() error { return l.try(context.WithoutCancel(ctx), duty, message, meta) })
			return nil
		})
	})
}

func (l *Log) ensureConsumer(ctx context.Context, duty Duty) (jetstream.Consumer, error) {
	config := jetstream.ConsumerConfig{
		Durable: duty.Name, AckPolicy: jetstream.AckExplicitPolicy, AckWait: 4 * dutyTimeout, MaxAckPending: -1,
		DeliverPolicy: jetstream.DeliverByStartTimePolicy, OptStartTime: new(time.Now().Add(-dutyLookBack)),
	}
	for _, kind := range event.Kinds {
		if slices.Contains(duty.Kinds, kind.Type) {
			config.FilterSubjects = append(config.FilterSubjects, subject(kind.Writer, "events."+kind.Name))
		}
	}
	switch existing, err := l.events.Consumer(ctx, duty.Name); {
	case err == nil: // a later release may have added kinds, but the start cannot move
		config.OptStartTime = existing.CachedInfo().Config.OptStartTime
	case !errors.Is(err, jetstream.ErrConsumerNotFound):
		return nil, err
	}
	return l.events.CreateOrUpdateConsumer(ctx, config)
}

func (l *Log) try(ctx context.Context, duty Duty, message jetstream.Msg, meta *jetstream.MsgMetadata) error {
	e, err := decode(message.Subject(), message.Headers(), message.Data(), meta.Sequence.Stream, meta.Timestamp)
	if err != nil {
		return err // it comes again, perhaps to a newer release
	}
	doing, cancel := context.WithTimeout(ctx, dutyTimeout)
	defer cancel()
	if err = duty.Do(doing, e); err == nil {
		return acknowledge(ctx, message)
	}
	logger := l.logger.With("duty", duty.Name, "seq", meta.Sequence.Stream, "tries", meta.NumDelivered, "error", err)
	if _, final := errors.AsType[Permanent](err); final || int(meta.NumDelivered) > len(duty.Pauses) {
		logger.Error("giving up")
		return message.Term()
	}
	logger.Warn("will try again")
	return message.NakWithDelay(duty.Pauses[meta.NumDelivered-1])
}

// acknowledge waits for the server, so that a shutdown right after it does not have the duty done again.
func acknowledge(ctx context.Context, message jetstream.Msg) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return message.DoubleAck(ctx)
}
