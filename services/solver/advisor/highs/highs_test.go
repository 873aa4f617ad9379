package highs_test

import (
	"math"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/services/solver/advisor/highs"
	"github.com/allotproject/allot/services/solver/advisor/highs/highstest"
)

// knapsack has room for 10, and items of weight 6, 5 and 5.
func knapsack(integer bool) *highs.Program {
	p := &highs.Program{}
	room := p.AtMost(10)
	for _, item := range []struct{ gain, weight float64 }{{12, 6}, {9, 5}, {8, 5}} {
		p.Add(highs.Column{Gain: item.gain, Upper: 1, Integer: integer}, highs.Term{Row: room, Weight: item.weight})
	}
	return p
}

func TestMaximize(t *testing.T) {
	library, o := highstest.Require(t), highs.Options{Limit: time.Minute}

	whole, err := library.Maximize(knapsack(true), o)
	require.NoError(t, err)
	assert.InDeltaSlice(t, []float64{0, 1, 1}, whole.Values, 1e-6)
	assert.InDelta(t, 17, whole.Bound, 1e-6)

	relaxed, err := library.Maximize(knapsack(false), o)
	require.NoError(t, err)
	assert.InDeltaSlice(t, []float64{1.8}, relaxed.Duals, 1e-5)

	impossible := knapsack(true)
	impossible.Exactly(1)
	none, err := library.Maximize(impossible, o)
	require.NoError(t, err)
	assert.Nil(t, none.Values)
	assert.True(t, math.IsInf(none.Bound, 1))
}

func TestWrongPathIsNamed(t *testing.T) {
	t.Setenv(highs.LibraryVariable, filepath.Join(t.TempDir(), "absent.so"))
	_, err := highs.Load()
	assert.ErrorContains(t, err, highs.LibraryVariable)
	assert.ErrorContains(t, err, "absent.so")
}
