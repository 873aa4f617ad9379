package source

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzCheck(f *testing.F) {
	for _, seed := range []string{"/", "/data/a b/", "s3://bucket/a", "https://host:8443/a/b.tar", "/a://b/../c"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if Check(text) == nil {
			require.True(t, Within(text, Top(text)))
			require.NotContains(t, strings.Split(text, "/"), "..")
			require.NotEqual(t, byte('-'), text[0])
		}
	})
}
