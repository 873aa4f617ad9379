package agent

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/natstest"
	"github.com/allotproject/allot/internal/supervisor"
	"github.com/allotproject/allot/pkg/api"
)

func TestWarningIsWrittenOnceOnALineOfItsOwn(t *testing.T) {
	folder := supervisor.Folder(t.TempDir())
	require.NoError(t, os.WriteFile(folder.Output(), []byte("step 7"), 0o600))
	first, again := api.Warning{Time: time.Unix(1, 0), Text: "it is\nidle"}, api.Warning{Time: time.Unix(2, 0), Text: "it is idle"}
	for _, warning := range []api.Warning{{}, first, first, {}, again, again} {
		(&attempt{folder: folder}).warn(warning) // each as by a new agent
	}
	output, err := os.ReadFile(folder.Output())
	require.NoError(t, err)
	assert.Equal(t, "step 7\nallot: it is idle\nallot: it is idle\n", string(output))
}

func TestWarningIsShippedFromAmidOutputThatIsSkipped(t *testing.T) {
	log, folder := natstest.Open(t), supervisor.Folder(t.TempDir())
	require.NoError(t, os.WriteFile(folder.Output(), nil, 0o600))
	require.NoError(t, os.Truncate(folder.Output(), 2*generousBytes))
	(&attempt{folder: folder}).warn(api.Warning{Text: "it is idle"})
	require.NoError(t, os.Truncate(folder.Output(), 3*generousBytes))

	s := &shipper{log: log, node: "n0", id: event.AttemptID{Job: 1, Attempt: 1}, folder: folder, offset: generousBytes}
	require.NoError(t, s.ship(t.Context(), 100))
	pieces, _, err := log.ReadOutput(t.Context(), api.LogsRequest{Job: 1})
	require.NoError(t, err)
	require.Len(t, pieces, 2)
	assert.Regexp(t, "^\nallot: it is idle\n", string(pieces[0].Data))
}
