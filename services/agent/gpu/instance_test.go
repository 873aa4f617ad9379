package gpu

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestJobOnAnInstanceIsClosedOutOfTheOthers(t *testing.T) {
	root := fstest.MapFS{
		"proc/devices": {Data: []byte("Character devices:\n195 nvidia\n234 nvidia-caps-imex-channels\n236 nvidia-caps\n")},
		"proc/driver/nvidia-caps/mig-minors": {Data: []byte(`config 1
monitor 2
gpu1/gi1/access 147
gpu1/gi1/ci0/access 148
gpu1/gi1/ci1/access 149
gpu1/gi10/access 228
gpu10/gi1/access 1362
`)},
	}
	major, minors, err := OtherCapabilities(root, Card{Minor: 1}, Instance{ID: 1})
	require.NoError(t, err)
	assert.Equal(t, 236, major)
	assert.Equal(t, []int{1, 2, 149, 228}, minors)

	_, _, err = OtherCapabilities(fstest.MapFS{}, Card{}, Instance{})
	assert.ErrorContains(t, err, "mig-minors")
}
