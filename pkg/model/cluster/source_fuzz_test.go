package cluster

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzCheckSource(f *testing.F) {
	for _, seed := range []string{"/", "/data/a b/", "s3://bucket/a", "https://host:8443/a/b.tar", "/a://b/../c"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if CheckSource(text) == nil {
			require.True(t, SourceWithin(text, SourceTop(text)))
			require.NotContains(t, strings.Split(text, "/"), "..")
			require.NotEqual(t, byte('-'), text[0])
		}
	})
}
