package e2e

import (
	"net"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

// tool finds a program that a target of the Makefile installs. Outside CI, the test is skipped without it.
func tool(t *testing.T, target, name string) string {
	program, err := exec.LookPath("../../.tools/" + target + "/bin/" + name)
	if err != nil {
		if program, err = exec.LookPath(name); err != nil && os.Getenv("CI") != "true" {
			t.Skipf(`%s is not installed; "make %s" gets it`, name, target)
		}
	}
	require.NoError(t, err)
	return program
}

// freeAddress is for a program that cannot be handed a listener.
func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	return listener.Addr().String()
}
