package api

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzDurationsAndSizesSurviveWriting(f *testing.F) {
	for _, seed := range []string{"90s", "1.5d3h", "-7d", "106751d", "64G", "1.5 TiB", "NaNM"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if d, err := ParseDuration(text); err == nil && d < Duration(100*365*day) {
			again, err := ParseDuration(d.String())
			require.NoError(t, err)
			require.Equal(t, d, again)
		}
		var size, again Size
		if size.UnmarshalText([]byte(text)) == nil && size < 1<<30 {
			require.NoError(t, again.UnmarshalText([]byte(size.String())))
			require.Equal(t, size, again)
		}
	})
}
