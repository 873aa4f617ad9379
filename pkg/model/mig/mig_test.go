package mig

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// The twin paints each instance on a row of memory slices.
func TestRandomRequestsNeverOverlapAndAreNeverRefusedInVain(t *testing.T) {
	layout, random := Simulated(), rand.New(rand.NewPCG(1, 2))
	var held []Instance
	for range 5000 {
		if len(held) > 0 && random.IntN(3) == 0 {
			i := random.IntN(len(held))
			held = slices.Delete(held, i, i+1)
		}
		var row [8]bool
		p := layout.Profiles[random.IntN(len(layout.Profiles))]
		compute := p.Compute
		for _, at := range held {
			compute += layout.Profile(at.Profile).Compute
			for i := range layout.Profile(at.Profile).Size {
				row[at.Start+i] = true
			}
		}
		open := slices.DeleteFunc(slices.Clone(p.Starts), func(start int) bool { return compute > 7 || slices.Contains(row[start:start+p.Size], true) })
		at, _, found := layout.Choose(p.Name, held)
		if require.Equal(t, len(open) > 0, found); found {
			require.Contains(t, open, at.Start)
			held = append(held, at)
		}
	}
}

func TestAFixedLayoutOffersOnlyWhatExists(t *testing.T) {
	layout := Simulated()
	layout.Dynamic, layout.Instances = false, []Instance{{"3g.40gb", 4}, {"1g.10gb", 1}}
	require.Equal(t, []string{"1g.10gb", "3g.40gb"}, layout.Offers())
	at, _, _ := layout.Choose("1g.10gb", nil)
	require.Equal(t, layout.Instances[1], at)
	_, _, found := layout.Choose("1g.10gb", []Instance{at})
	require.False(t, found)
}

func TestMilliByName(t *testing.T) {
	for name, want := range map[string]int{"1g.10gb": 142, "1g.10gb+me": 142, "7g.80gb": 1000, "1g10gb": 0, "0g.5gb": 0} {
		require.Equal(t, want, Milli(name), name)
	}
}
