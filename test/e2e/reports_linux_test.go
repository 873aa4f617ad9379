package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/internal/account"
	"github.com/allotproject/allot/internal/counters"
	"github.com/allotproject/allot/internal/supervisor"
	"github.com/allotproject/allot/pkg/api"
)

func TestAnAgentWithoutRootOrCgroupsMeasures(t *testing.T) {
	t.Parallel()
	needRoot(t)
	c := startMeasuredCluster(t, oneTeam)
	require.NoError(t, os.Chmod(filepath.Dir(binary), 0o755))
	require.NoError(t, exec.Command("chmod", "-R", "a+rwX", filepath.Dir(c.dir)).Run())
	nobody, err := account.Lookup("nobody")
	require.NoError(t, err)
	c.services.account = nobody.Credential()
	c.stubCluster.agent("--sample-interval", "20ms", "--default-account", "nobody", "--data", "unprivileged")
	id := c.plant("spinner", "read line < /etc/passwd", 20)
	eventually(t, "it is named", func() bool { return c.causes(id) != nil })
	c.finish(id)
	assert.Equal(t, []api.WasteCause{api.WasteCPU}, c.causes(id))
	span := c.measured()[0]
	assert.Positive(t, span.PeakMemoryMiB)
	for _, figure := range []*int64{span.Stalled.CPUMS, span.Stalled.ThreadMS, span.Stalled.ReadBytes} {
		require.NotNil(t, figure)
		assert.Positive(t, *figure)
	}
}

func TestAContainersProcessesAreCounted(t *testing.T) {
	t.Parallel()
	s := startPodmanSite(t)
	s.agent()
	id := s.as("ada").submitSpec(s.inImage("echo > started; until [ -e go ]; do head -c 5000000 /dev/zero > /dev/null; done"))
	s.awaitFile("started")
	folder := supervisor.Folder(s.path("big/nodes/big/attempts/" + id + ".1"))
	attempt := counters.Attempt{Supervisor: folder.Supervisor(), Container: folder.Container()}
	require.NotEmpty(t, attempt.Container)
	var reader counters.Patient
	eventually(t, "its work shows", func() bool {
		use := reader.Read([]counters.Attempt{attempt}, patience).Attempts[attempt]
		return use.CPUs.PerSecond > 0 && use.Read.PerSecond > 0 && use.Memory > 0
	})
	s.write("go", "")
	s.allot("wait", id)
}
