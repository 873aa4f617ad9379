package api

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{"90s": 90 * time.Second, "1h30m": 90 * time.Minute, "7d": 168 * time.Hour, "1.5d2h": 38 * time.Hour} {
		got, err := ParseDuration(text)
		require.NoError(t, err)
		assert.Equal(t, want, got.Std())
	}
	for _, text := range []string{"", "90", "d", "1h2d", "1d-1h", "999999999d", "2 days"} {
		_, err := ParseDuration(text)
		assert.Error(t, err, text)
	}
}

func TestDurationReadsBackWhatItWrites(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := Duration(rapid.Int64Range(-1<<60, 1<<60).Draw(t, "nanoseconds"))
		got, err := ParseDuration(want.String())
		require.NoError(t, err)
		assert.Equal(t, want, got)
	})
}
