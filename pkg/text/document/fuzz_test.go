package document

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzParse(f *testing.F) {
	f.Add("items: &a [*a]")
	f.Add("at: 2026-01-05 10:00:00+01:00\nlimit: 1d2h\nitems: [&a {count: 1}, {<<: [*a]}]\nwords: [!!str 1]")
	f.Add(`{"words": ["\ud83d\ude00"], "sizes": {"": 1, "<<": 2}}`)
	f.Fuzz(func(t *testing.T, text string) {
		got, err := Parse[sample]("f", []byte(text))
		if err != nil {
			require.IsType(t, &Error{}, err)
			return
		}
		// What was read survives being shown as YAML, as "allot config show" does.
		written, err := json.Marshal(got)
		require.NoError(t, err)
		shown, err := YAML(written)
		require.NoError(t, err)
		again, err := Parse[sample]("f", []byte(shown))
		require.NoError(t, err, shown)
		require.Equal(t, got, again, shown)
	})
}
