package node

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHealthScriptThatHangsFails(t *testing.T) {
	script := filepath.Join(t.TempDir(), "health")
	require.NoError(t, os.WriteFile(script, []byte("#!/bin/sh\nsleep 20\n"), 0o700))
	err := Health{Script: script, Timeout: 50 * time.Millisecond}.Check(t.Context(), "the health script", os.Environ())
	assert.EqualError(t, err, "the health script took more than 50ms")
}
