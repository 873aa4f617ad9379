package instant

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestParse(t *testing.T) {
	now := time.Date(2026, 1, 12, 9, 0, 0, 0, time.FixedZone("", 3600))
	for text, want := range map[string]string{
		"-7d":               "2026-01-05T08:00:00Z",
		"+1d6h":             "2026-01-13T14:00:00Z",
		"2026-01-05":        "2026-01-04T23:00:00Z",
		"2026-01-05 22:00":  "2026-01-05T21:00:00Z",
		"2026-01-05T22:00Z": "2026-01-05T22:00:00Z",
	} {
		got, ok := Parse(text, now)
		assert.True(t, ok, text)
		assert.Equal(t, want, got.UTC().Format(time.RFC3339), text)
	}
	for _, text := range []string{"", "-7", "yesterday", "05/01/2026", "2026-02-30"} {
		_, ok := Parse(text, now)
		assert.False(t, ok, text)
	}
}
