package issuer

import (
	"context"
	"encoding/json"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

const reviveEvery = 5 * time.Second

// revive is here since it needs the system's account. A server of a cluster turns JetStream off when its disk is full,
// and on again when it reloads its configuration. If there is still no room, that fails or does not last.
func (i *issuer) revive(ctx context.Context) error {
	answers := i.system.NewInbox()
	_, err := i.system.Subscribe(answers, func(message *nats.Msg) {
		var health server.ServerAPIHealthzResponse
		if json.Unmarshal(message.Data, &health) != nil || health.Data == nil || health.Data.Error != server.NewJSNotEnabledError().Error() {
			return
		}
		i.Logger.Warn("a NATS server has stopped storing, as on a full disk; having it try again", "server", health.Server.Name)
		_, _ = i.system.Request("$SYS.REQ.SERVER."+health.Server.ID+".RELOAD", nil, reviveEvery) // the next answer tells
	})
	if err != nil {
		return err
	}
	for tick := time.Tick(reviveEvery); ; {
		select {
		case <-tick:
		case <-ctx.Done():
			return ctx.Err()
		}
		if i.Leads() && i.system.ConnectedClusterName() != "" {
			_ = i.system.PublishRequest("$SYS.REQ.SERVER.PING.HEALTHZ", answers, []byte(`{"js-enabled-only": true}`))
		}
	}
}
