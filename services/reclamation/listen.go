package reclamation

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/allotproject/allot/internal/access"
	"github.com/allotproject/allot/internal/eventlog"
	"github.com/allotproject/allot/internal/runner"
	"github.com/allotproject/allot/internal/state"
)

// A node counts as silent once it has missed a few heartbeats.
const silentAfter = 3 * eventlog.HeartbeatInterval

// Issuers speak each second. Their silence must be noticed before that of a node which they would let in.
const issuerSilentAfter = silentAfter / 2

// listen tells the core when a node falls silent or is heard again. Silence counts only while this process could have
// heard: after an outage of the server or a pause of its own, every node starts afresh.
func (c *core) listen(ctx context.Context, r *runner.Runner) error {
	heard := map[string]time.Time{} // guarded by the runner
	stop, err := r.Log.OnHeartbeat("*", func(node string) {
		var news bool
		r.View(func(*state.State) {
			since, observed := c.silent[node]
			heard[node], news = time.Now(), !observed || !since.IsZero()
		})
		if news {
			r.Observe(func(*state.State) { c.Hear(node, time.Time{}) })
		}
	})
	if err != nil {
		return err
	}
	defer stop()

	var answered atomic.Int64 // when an issuer was last heard, counted from began
	began := time.Now()
	answered.Store(-int64(issuerSilentAfter))
	issuers, err := r.Log.Conn().Subscribe(access.AliveSubject, func(*nats.Msg) { answered.Store(int64(time.Since(began))) })
	if err != nil {
		return err
	}
	defer func() { _ = issuers.Unsubscribe() }()

	checked, reconnects := time.Now(), r.Log.Conn().Stats().Reconnects
	for tick := time.Tick(time.Second); ; {
		select {
		case <-tick:
		case <-ctx.Done():
			return ctx.Err()
		}
		connected := r.Log.Conn().FlushTimeout(eventlog.HeartbeatInterval) == nil
		now := time.Now()
		deaf := !connected || now.Sub(checked) > silentAfter
		// Heartbeats make up for a brief outage. Figures that were lost in it are not sent again.
		before := reconnects
		checked, reconnects = now, r.Log.Conn().Stats().Reconnects
		r.Observe(func(s *state.State) {
			if c.listened = now; deaf || reconnects != before {
				c.startAfresh(now)
			}
			if deaf {
				clear(heard)
				clear(c.silent)
			}
			if now.Sub(began)-time.Duration(answered.Load()) >= issuerSilentAfter {
				c.excuseLockedOut(s, heard, now)
			}
			for _, node := range s.Nodes {
				if last, known := heard[node.Name]; !known {
					heard[node.Name] = now
				} else if now.Sub(last) > silentAfter {
					c.Hear(node.Name, last)
				}
			}
		})
	}
}

// excuseLockedOut is for when no service answers for credentials. A silent node with a join token may be trying to
// reconnect, so it starts afresh.
func (c *core) excuseLockedOut(s *state.State, heard map[string]time.Time, now time.Time) {
	for _, credential := range s.Access.Credentials {
		if node := credential.For.Node; node != "" && credential.Live(now) {
			if heard[node] = now; !c.silent[node].IsZero() {
				delete(c.silent, node)
			}
		}
	}
}
