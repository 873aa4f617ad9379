package datacache

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAChangeThatKeepsSizeAndTimeIsNoticed(t *testing.T) {
	b := newBench(t)
	rewrite := func(text string) int64 {
		b.write("set", text)
		require.NoError(t, os.Chtimes(b.path("set"), time.Unix(1, 0), time.Unix(1, 0)))
		info, err := os.Stat(b.path("set"))
		require.NoError(t, err)
		return touched(info)
	}
	first := rewrite("one")
	require.Equal(t, "one", read(t, b.get("set", 1)))
	require.Eventually(t, func() bool { return rewrite("two") != first }, time.Minute, time.Millisecond)
	assert.Equal(t, "two", read(t, b.get("set", 2)))
}
