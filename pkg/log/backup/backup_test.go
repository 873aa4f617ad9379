package backup

import (
	"bytes"
	"crypto/rand"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/site/natsd"
	"github.com/allotproject/allot/test/rig/natstest"
)

// watchedFile calls a function once, when the copy of the log has begun.
type watchedFile struct {
	bytes.Buffer
	meanwhile func()
}

func (f *watchedFile) Write(data []byte) (int, error) {
	if f.meanwhile != nil && bytes.Contains(data, []byte("ALLOT_LOG")) {
		f.meanwhile()
		f.meanwhile = nil
	}
	return f.Buffer.Write(data)
}

func TestEnvironmentsAreNoNewerThanTheLog(t *testing.T) {
	ctx, log, quiet := t.Context(), natstest.Open(t), slog.New(slog.DiscardHandler)
	var events []event.Event
	for i := range 500 { // more than the archive buffers
		events = append(events, &event.NodeJudged{Node: rand.Text()})
		event.Stamp(events[i], event.Reclamation, time.Now())
	}
	_, err := log.Append(ctx, eventlog.Fence{Writer: event.Reclamation}, events)
	require.NoError(t, err)
	require.NoError(t, log.PutEnv(ctx, 1, map[string]string{"JOB": "ends during the backup"}))
	written := &watchedFile{meanwhile: func() {
		require.NoError(t, log.DeleteEnv(ctx, 1))
		require.NoError(t, log.PutEnv(ctx, 2, map[string]string{"JOB": "comes during the backup"}))
	}}
	manifest, err := Write(ctx, log.Conn(), written, false)
	require.NoError(t, err)
	require.Nil(t, written.meanwhile)
	assert.EqualValues(t, len(events), manifest.Events())

	path := filepath.Join(t.TempDir(), "backup.zip")
	require.NoError(t, os.WriteFile(path, written.Bytes(), 0o600))
	file, err := Open(path)
	require.NoError(t, err)
	defer file.Close()
	conn, stop, err := natsd.Offline(t.TempDir(), quiet)
	require.NoError(t, err)
	defer stop()
	require.NoError(t, file.Restore(ctx, conn))
	restored, err := eventlog.Open(ctx, conn, quiet)
	require.NoError(t, err)
	requests, err := restored.Envs(ctx)
	require.NoError(t, err)
	assert.Equal(t, []uint64{1}, requests)
}
