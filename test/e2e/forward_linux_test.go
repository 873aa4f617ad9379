package e2e

import (
	"os"
	"os/exec"
	"regexp"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAForwardedPortIsClosedToOtherAccounts(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("it takes root to connect as another account")
	}
	s := newShell(t)
	s.up("--simulate-gpus", "1x1")
	id := s.submit("echo > started; " + s.until("never"))
	s.awaitFile("started")
	forwarder := s.start("forward", id, "0:1")
	forwarder.awaitText("of job " + id)
	port := regexp.MustCompile(`127\.0\.0\.1:(\d+)`).FindStringSubmatch(forwarder.Text())[1]
	stranger := exec.CommandContext(t.Context(), "bash", "-c", "cat < /dev/tcp/127.0.0.1/"+port)
	stranger.Dir, stranger.SysProcAttr = "/", &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	require.NoError(t, stranger.Run())
	forwarder.awaitText("not your account's")
}
