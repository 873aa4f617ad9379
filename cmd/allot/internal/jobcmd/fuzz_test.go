package jobcmd

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
)

func FuzzArray(f *testing.F) {
	for _, seed := range []string{"0-99", "0-999999999%10", "7-3"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var job api.JobSpec
		if setArray(&job, text) == nil {
			require.Positive(t, job.Array.Count)
			require.GreaterOrEqual(t, min(job.Array.First, job.Array.Throttle), 0)
		}
	})
}
