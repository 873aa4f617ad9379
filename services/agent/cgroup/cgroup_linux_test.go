package cgroup

import (
	"crypto/rand"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/opencontainers/cgroups"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A hybrid machine's agents use v1, but it has enough of v2 to try entering a group and filtering devices.
func TestV2ConfinesDevicesAndKillsEverything(t *testing.T) {
	root := "/sys/fs/cgroup"
	if _, err := os.Stat(root + "/unified/cgroup.controllers"); err == nil {
		root += "/unified"
	}
	if os.Geteuid() != 0 || !cgroups.PathExists(root+"/cgroup.controllers") {
		t.Skip("needs root and cgroup v2")
	}
	support := probe(true, func(string) (string, error) { return root, nil })
	if err := support.Missing[Devices]; err != nil {
		t.Skip("cannot filter devices:", err)
	}
	group := support.Parent.Child("allot-test-" + rand.Text())
	defer group.Remove()
	closed := Files{Major: 236, Minors: []int{4}}
	require.NoError(t, group.Make(Limits{MilliCPUs: 500, Memory: 64, OnlyGPUs: true, Minors: []int{1}, Closed: closed}))

	var made strings.Builder
	command := exec.Command("sh", "-c", `for m in 0 1 2 255; do mknod gpu$m c 195 $m && echo $m; done
		for m in 3 4; do mknod cap$m c 236 $m && echo $m; done; setsid sleep 600 > /dev/null &`)
	command.Dir, command.Stdout, command.SysProcAttr = t.TempDir(), &made, &syscall.SysProcAttr{}
	require.NoError(t, group.Start(command))
	require.NoError(t, command.Wait())
	assert.Equal(t, "1\n255\n3\n", made.String())

	assert.True(t, group.Kill())
	group.Remove()
	assert.NoDirExists(t, group.Dirs[Devices])
}

// BenchmarkStart shows what a group adds to a command's start and end.
func BenchmarkStart(b *testing.B) {
	for name, group := range map[string]Group{"bare": {}, "confined": Probe().Parent.Child("allot-test-" + rand.Text())} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				require.NoError(b, group.Make(Limits{MilliCPUs: 2000, Memory: 64, OnlyGPUs: true}))
				command := exec.Command("true")
				command.SysProcAttr = &syscall.SysProcAttr{}
				require.NoError(b, group.Start(command))
				require.NoError(b, command.Wait())
				group.Remove()
			}
		})
	}
}
