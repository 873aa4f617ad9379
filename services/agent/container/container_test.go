package container

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/model/spec"
	"github.com/allotproject/allot/services/agent/account"
)

func TestImageNamesCannotReachTheNodesFiles(t *testing.T) {
	for _, name := range []string{"ubuntu", "localhost:5000/team/train:1.2", "train@sha256:" + strings.Repeat("0a1b", 16), "0a1b2c3d", "docker:27"} {
		assert.NoError(t, spec.CheckImage(name))
	}
	for _, name := range []string{"", "--privileged", "/root/image", "oci:layout", "docker-archive:/root/a.tar", "later:/root/a", "a b"} {
		assert.Error(t, spec.CheckImage(name), name)
	}
}

func TestMounts(t *testing.T) {
	for text, want := range map[string]spec.Mount{
		"/data": {Host: "/data", Inside: "/data", Named: true}, "/data:ro": {Host: "/data", Inside: "/data", ReadOnly: true, Named: true}, "/a:/b/../c/:ro": {Host: "/a", Inside: "/c", ReadOnly: true, Named: true},
	} {
		got, err := spec.ParseMount(text)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	// A bare name would be one of the engine's volumes, and the option U would change the files' owner.
	for _, text := range []string{"volume:/data", "/a:b", "/a:/b:U", "/a:/b:U:ro"} {
		_, err := spec.ParseMount(text)
		assert.Error(t, err, text)
	}
	for _, inside := range []string{"/", "/etc", "/dev", "/dev/null", "/proc/sys"} {
		assert.Error(t, spec.Mount{Host: "/a", Inside: inside}.Check(), inside)
	}
}

func TestGPUsGoByCDIAndSecretsByFile(t *testing.T) {
	c := Container{Engine: Engine{Path: "/usr/bin/docker"}, Name: "job", Dir: t.TempDir()}
	spec := Spec{
		Image: "train:1", Command: []string{"python", "--version"}, Dir: "/", Env: []string{"TOKEN=secret"},
		Account: account.Account{UID: 7, GID: 8, Groups: []int{9}}, GPUs: []string{"GPU-a"}, MilliCPUs: 1500,
	}
	run, err := c.Run(spec)
	require.NoError(t, err)
	assert.Subset(t, run.Args, []string{"--device=nvidia.com/gpu=GPU-a", "--cpus=1.500", "--user=7:8", "--group-add=9", "--cap-drop=ALL"})
	assert.Equal(t, []string{"train:1", "python", "--version"}, run.Args[len(run.Args)-3:])
	assert.NotContains(t, strings.Join(append(run.Args, run.Env...), " "), "secret")

	spec.Env = []string{"TOKEN=secret\nALLOT_URL"}
	_, err = c.Run(spec)
	assert.EqualError(t, err, `a container cannot be given the variable "TOKEN", since its value has a line break`)
}
