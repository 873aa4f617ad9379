package instant

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"+6h", "-7d", "2026-01-05", "2026-01-05 22:00", "2026-01-05T22:00+01:00"} {
		f.Add(seed)
	}
	now := time.Date(2026, 1, 5, 13, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, text string) {
		if at, ok := Parse(text, now); ok {
			again, ok := Parse(at.Format(time.RFC3339Nano), now)
			require.True(t, ok && again.Equal(at), "%s, and then %s", at, again)
		}
	})
}
