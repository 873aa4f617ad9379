package measure

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzParseMetric(f *testing.F) {
	for _, seed := range []string{"loss 0.42", "step 1\naccuracy 0.91 max\n", "loss NaN"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		metric, err := ParseMetric(text)
		if err != nil {
			return
		}
		logged, err := json.Marshal(metric)
		require.NoError(t, err)
		again := metric
		require.NoError(t, json.Unmarshal(logged, &again))
		require.Equal(t, metric, again)
	})
}
