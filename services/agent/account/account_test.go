package account

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachNameKeepsAnIDOfItsOwn(t *testing.T) {
	var ids IDs
	for _, wrong := range []string{"", "20000", "0-99", "20009-20000", "20000-20002x"} {
		assert.Error(t, ids.Set(wrong), wrong)
	}
	require.NoError(t, ids.Set("20000-20002"))
	register, given := filepath.Join(t.TempDir(), "ids"), map[int]string{}
	for _, name := range []string{"ada", "bob", "eve", "bob", "ada"} {
		as, err := ids.Account(register, name)
		require.NoError(t, err)
		given[as.UID] += name
	}
	assert.ElementsMatch(t, []string{"adaada", "bobbob", "eve"}, []string{given[20000], given[20001], given[20002]})
	_, err := ids.Account(register, "una")
	assert.ErrorContains(t, err, "are taken")
}

func TestAJobKeepsWhatItSavedUnderTheAgentsAccount(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("needs root")
	}
	dir, as := t.TempDir(), Account{UID: 20000, GID: 20000}
	require.NoError(t, os.MkdirAll(dir+"/1/step", 0o700))
	require.NoError(t, os.WriteFile(dir+"/1/step/state", nil, 0o600))
	require.NoError(t, os.WriteFile(dir+"/secret", nil, 0o600))
	require.NoError(t, os.Link(dir+"/secret", dir+"/1/hard"))
	require.NoError(t, os.Symlink(dir+"/secret", dir+"/1/soft"))
	require.NoError(t, as.MakeFolder(dir+"/1"))
	assert.True(t, as.Owns(dir+"/1/step/state"))
	assert.False(t, as.Owns(dir+"/secret"))
}
