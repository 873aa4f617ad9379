package gateway

import (
	"context"
	"time"

	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/log/runner"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/services/gateway/notify"
)

var notifyPauses = []time.Duration{time.Second, 10 * time.Second, time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour}

// notifier sends by one means. Each is a duty of its own, so that trying one again does not repeat the other.
func (g *gateway) notifier(means string, send func(context.Context, cluster.Notifications, notify.Message) error) runner.Task {
	return func(ctx context.Context, r *runner.Runner) error {
		tell := func(ctx context.Context, e event.Event) error {
			var config cluster.Notifications
			var message *notify.Message
			err := r.Await(ctx, func(s *state.State) bool {
				config, message = s.Config.Notifications, g.history.Watches.Message(e)
				return s.Seq >= e.Head().Seq
			})
			if err != nil || message == nil {
				return err
			}
			return send(ctx, config, *message)
		}
		return r.Log.Perform(ctx, eventlog.Duty{Name: "notify-" + means, Kinds: notify.Kinds, Do: tell, Pauses: notifyPauses})
	}
}
