package agent

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/services/agent/supervisor"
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
