package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSchemasAreCurrent(t *testing.T) {
	t.Chdir("../..")
	want, err := generate()
	require.NoError(t, err)

	served, err := os.ReadFile(filepath.Join(folder, openAPIPath))
	require.NoError(t, err)
	assert.Equal(t, string(want[openAPIPath]), string(served), `openapi.json is out of date; run "make schemas"`)
	delete(want, openAPIPath)

	stored := os.DirFS(folder)
	err = fs.WalkDir(stored, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(stored, path)
		assert.Equal(t, string(want[path]), string(content), `%s is out of date; run "make schemas"`, path)
		delete(want, path)
		return err
	})
	require.NoError(t, err)
	for path := range want {
		t.Errorf(`%s is missing; run "make schemas"`, path)
	}
}
