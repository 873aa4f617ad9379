package counters

import (
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// child makes this process the supervisor of a command.
func child(t testing.TB, args ...string) {
	command := exec.Command(args[0], args[1:]...)
	require.NoError(t, command.Start())
	t.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
}

func TestShortLivedWorkersOfARealProcessAreCounted(t *testing.T) {
	child(t, "sh", "-c", "while :; do head -c 5000000 /dev/zero > /dev/null; done")
	reader, self := new(Patient), Attempt{Supervisor: os.Getpid()}
	require.Eventually(t, func() bool {
		use := reader.Read([]Attempt{self}, time.Minute).Attempts[self]
		return use.CPUs.PerSecond > 0 && use.Read.PerSecond > 0 && use.Memory > 0
	}, time.Minute, 50*time.Millisecond)
}

// BenchmarkRead is one sample of an attempt with 100 processes.
func BenchmarkRead(b *testing.B) {
	for range 100 {
		child(b, "sleep", "600")
	}
	reader, attempts := new(Patient), []Attempt{{Supervisor: os.Getpid()}}
	for b.Loop() {
		reader.Read(attempts, time.Minute)
	}
}
