package reclamation

import (
	"context"
	"time"

	"github.com/allotproject/allot/internal/eventlog"
	"github.com/allotproject/allot/internal/runner"
	"github.com/allotproject/allot/internal/state"
)

// A node counts as silent once it has missed a few heartbeats.
const silentAfter = 3 * eventlog.HeartbeatInterval

// listen tells the core when a node falls silent or is heard again. Silence counts only while this process could have
// heard: after an outage of the server or a pause of its own, every node starts afresh.
func (c *core) listen(ctx context.Context, r *runner.Runner) error {
	heard := map[string]time.Time{} // guarded by the runner
	stop, err := r.Log.OnHeartbeat(func(node string) {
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
