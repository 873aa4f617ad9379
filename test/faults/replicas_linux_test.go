package faults

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/log/backup"
	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/site/natsd"
	"github.com/allotproject/allot/test/rig"
	"github.com/allotproject/allot/test/rig/natstest"
)

func TestALogMovesToTwoServersAndBackToOne(t *testing.T) {
	c, lone, quiet := &cluster{t: t, dir: t.TempDir()}, natstest.Open(t), slog.New(slog.DiscardHandler)
	paused := &event.Paused{}
	event.Stamp(paused, event.Admission, time.Now())
	_, err := lone.Append(c.context(), eventlog.Fence{Writer: event.Admission}, []event.Event{paused})
	require.NoError(t, err)

	c.servers = newServers(t, c.dir, 2)
	c.servers[0].start()
	c.servers[1].start()
	solver := newProcess(t, "solver", c.url(servicesLogin), binary, "serve", "solver")
	c.servers[0].awaitCurrent()
	c.servers[1].awaitCurrent()
	solver.start()
	solver.await("or a lower ALLOT_REPLICAS")
	solver.kill()

	conn := c.connect()
	t.Setenv("ALLOT_REPLICAS", "many")
	_, err = eventlog.Open(c.context(), conn, quiet)
	require.ErrorContains(t, err, `ALLOT_REPLICAS: got "many"`)
	t.Setenv("ALLOT_REPLICAS", "2")
	c.move(lone.Conn(), conn)
	for _, name := range eventlog.Irreplaceable(true) {
		rig.Eventually(t, name+" has two replicas", func() bool {
			info, err := c.stream(name)
			return err == nil && info.Config.Replicas == 2 && info.Cluster.Leader != ""
		})
	}

	back, stop, err := natsd.Offline(t.TempDir(), quiet)
	require.NoError(t, err)
	defer stop()
	c.move(conn, back)
	require.Len(t, c.events(), 1)
}

// move restores a backup of some servers on others, and opens the log there.
func (c *cluster) move(from, to *nats.Conn) {
	file, err := os.Create(filepath.Join(c.t.TempDir(), "backup.zip"))
	require.NoError(c.t, err)
	_, err = backup.Write(c.context(), from, file, true)
	require.NoError(c.t, err)
	require.NoError(c.t, file.Close())
	saved, err := backup.Open(file.Name())
	require.NoError(c.t, err)
	defer saved.Close()
	require.NoError(c.t, saved.Restore(c.context(), to))
	c.log, err = eventlog.Open(c.context(), to, slog.New(slog.DiscardHandler))
	require.NoError(c.t, err)
	c.reader = to
}
