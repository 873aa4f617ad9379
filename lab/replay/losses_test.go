package replay

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestWhatAPreemptionCosts(t *testing.T) {
	for name, c := range map[string]struct {
		losses Losses
		lost   time.Duration
	}{
		"nothing":        {},
		"a grace":        {Losses{Grace: 30 * time.Second}, 0},
		"an interval":    {Losses{CheckpointEvery: 5 * time.Minute}, 100 * time.Second},
		"no checkpoints": {Losses{NoCheckpoint: 1, CheckpointEvery: 5 * time.Minute}, 1000 * time.Second},
	} {
		s := setUp(t, twoTeams, "a 4 0 50000", "b 2 1000 500")
		s.Losses = c.losses
		o := replay(t, s, Allot)
		borrower, owner := o.Jobs[0], o.Jobs[1]
		require.Len(t, borrower.Runs, 2, name)
		require.Equal(t, c.lost, borrower.Runs[0].Lost, name)
		require.Equal(t, c.losses.Grace, owner.Wait(), name)
		require.Equal(t, c.losses.Grace+owner.Duration+ResumeDelay+c.lost, borrower.Wait(), name)
	}
}
