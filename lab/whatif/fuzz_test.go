package whatif

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/model/cluster"
)

func FuzzNodeChange(f *testing.F) {
	for _, seed := range []string{"+4", "-2", "+4x8:H200", "16x8", "99999x64"} {
		f.Add(seed)
	}
	nodes := madeUp([]cluster.Node{{Name: "n", Count: new(2), GPUs: 4}})
	f.Fuzz(func(t *testing.T, text string) {
		change, err := ParseNodeChange(text)
		if err != nil {
			return
		}
		if changed, err := nodes.changed(change); err == nil {
			require.Positive(t, changed.GPUs())
			require.LessOrEqual(t, changed.GPUs(), cluster.MaxGPUs)
		}
	})
}
