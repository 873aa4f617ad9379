package datacache

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/model/event"
)

// fuse is a context that is cancelled after so many looks at it.
type fuse struct {
	context.Context
	looks int
}

func (f *fuse) Err() error {
	if f.looks--; f.looks < 0 {
		return context.Canceled
	}
	return nil
}

func TestAWithdrawnOrderLeavesAGoodCopy(t *testing.T) {
	b := newBench(t)
	b.write("large/file", strings.Repeat("x", 600<<10))
	require.NoError(t, b.stage("large"))
	for looks := 0; ; looks++ {
		err := b.Stage(&fuse{t.Context(), looks}, event.Order{Need: b.need("large")}, b.as)
		require.Empty(t, b.evicted, "after %d looks", looks)
		if err == nil {
			break
		}
		require.ErrorIs(t, err, context.Canceled)
	}
	require.Equal(t, []string{"large"}, b.listed())
}
