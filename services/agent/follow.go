package agent

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/services/agent/supervisor"
)

// follow passes on notices and output until the supervisor is gone. Nothing here waits for the server,
// so that a notice gets through even when that is down.
func (t *attempt) follow(ctx context.Context, conn *supervisor.Conn, output *shipper) event.Exit {
	defer conn.Close()
	var helpers sync.WaitGroup
	defer helpers.Wait()
	helpers.Go(func() { output.follow(ctx, conn.Gone) })
	helpers.Go(func() {
		t.reportStart(ctx, conn)
		if t.service != nil {
			t.probe(ctx, conn.Gone)
		} else {
			(&progress{attempt: t}).follow(ctx, conn.Gone)
		}
	})
	for {
		select {
		case <-t.noticed:
			conn.Stop(*t.latestNotice())
		case <-conn.Gone:
			return t.folder.Exit()
		case <-ctx.Done():
			return event.Exit{}
		}
	}
}

func (t *attempt) reportStart(ctx context.Context, conn *supervisor.Conn) {
	select {
	case <-conn.Started:
	case <-conn.Gone:
	case <-ctx.Done():
	}
	select {
	case <-conn.Started:
		t.started = true
		t.agent.devices.started()
		t.agent.devices.beginMeasuring(t)
		t.reportStarted(ctx)
	default:
	}
}

func (t *attempt) reportStarted(ctx context.Context) {
	e := &event.AttemptStarted{OnNode: t.agent.on(), AttemptID: t.id()}
	t.report(ctx, startMark, fact{e, &e.Age, cmp.Or(t.folder.Started(), time.Now())})
}
