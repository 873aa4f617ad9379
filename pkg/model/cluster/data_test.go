package cluster

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/text/document"
)

func TestDataSources(t *testing.T) {
	parse := func(sources string) (Config, error) {
		return document.Parse[Config]("cluster.yaml", []byte("teams: [{name: lab}, {name: nlp, parent: lab}, {name: ads}]\ndata: {sources: ["+sources+"]}"))
	}
	for sources, mistake := range map[string]string{
		`{readers: 2}`:                   "sources[0].prefix",
		`{prefix: shared}`:               "want an absolute path",
		`{prefix: /a, readers: -1}`:      "want 1 or more nodes",
		`{prefix: /a, teams: [npl]}`:     `unknown team "npl"`,
		`{prefix: /a}, {prefix: "/a/"}`:  "listed twice",
		`{prefix: "s3://key:secret@b/"}`: "without a user",
	} {
		_, err := parse(sources)
		require.ErrorContains(t, err, mistake)
	}
	config, err := parse(`{prefix: /a/, teams: [lab]}, {prefix: /a/public}`)
	require.NoError(t, err)
	require.NoError(t, config.MayRead("nlp", "/a"))
	require.NoError(t, config.MayRead("ads", "/a/public/x"))
	require.ErrorContains(t, config.MayRead("ads", "/a/publications"), "team ads may not read /a/")
	require.ErrorContains(t, config.MayRead("nlp", "s3://a"), "under none")
}
