package cluster

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCheckSource(t *testing.T) {
	for _, good := range []string{"/", "/data/a b/", "s3://bucket", "https://host:8443/a/b.tar", "hf://org/model@main/"} {
		require.NoError(t, CheckSource(good), good)
	}
	for bad, why := range map[string]string{
		"":                     "absolute path",
		"data":                 "absolute path",
		"--config=/etc/x":      "absolute path",
		"remote:path":          "absolute path",
		"-x://a":               "want a URL",
		":local://etc":         "want a URL",
		"s3:///etc/passwd":     "want a URL",
		"s3://-flag":           "want a URL",
		"https://u:secret@h/x": "without a user",
		"https://h/x?sig=1":    "a query",
		"s3://b/%2e%2e/other":  "want a URL",
		"https://h/a/{.}./b":   "want a URL",
		"https://h/a/[1-9]":    "want a URL",
		"gs://b/open/sh*":      "want a URL",
		"file://host/etc":      "without file://",
		"s3://b/open/../shut":  "..",
		"s3://b//shut":         "//",
		"/data/../etc":         "..",
		"//":                   "//",
		"//data":               "//",
		"/data\n":              "control",
	} {
		require.ErrorContains(t, CheckSource(bad), why, bad)
	}
	require.Error(t, CheckVersion("--all"))
}

func TestPrefixes(t *testing.T) {
	require.True(t, SourceWithin("/data/a/b", "/data/a/"))
	require.True(t, SourceWithin("/data", "/"))
	require.False(t, SourceWithin("/data/ab", "/data/a"))
	require.False(t, SourceWithin("s3://bucket", "/"))
	require.Equal(t, "/data", SourceTop("/data/a/b"))
	require.Equal(t, "s3://bucket", SourceTop("s3://bucket/a"))
	require.Equal(t, "s3://bucket", SourceTop("s3://bucket"))
}
