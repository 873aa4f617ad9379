package cluster

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxSourceLength = 1024

var (
	// A URL has no wildcards, which curl and gsutil would expand past the prefix that was checked.
	urlPattern     = regexp.MustCompile(`^[a-z][a-z0-9+-]+://[A-Za-z0-9][A-Za-z0-9._:-]*(/[^?#%*{}\[\]\\\s]*)?$`)
	versionPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._:+-]{0,127}$`)
)

// IsURL tells the two kinds of valid source apart.
func IsURL(source string) bool { return !path.IsAbs(source) }

// CheckSource reports what is wrong with a source, without quoting it: a URL that is refused may hold a secret.
func CheckSource(source string) error {
	scheme, rest, isURL := strings.Cut(source, "://")
	if !IsURL(source) {
		rest = source[1:]
	}
	switch {
	case len(source) > maxSourceLength || !utf8.ValidString(source) || strings.ContainsFunc(source, unicode.IsControl):
		return fmt.Errorf("want up to %d bytes of UTF-8, without control characters", maxSourceLength)
	case IsURL(source) && !isURL:
		return errors.New("want an absolute path, or a URL like s3://bucket/folder")
	case scheme == "file":
		return errors.New("write a file's path as it is, without file://")
	case IsURL(source) && !urlPattern.MatchString(source):
		return errors.New(`want a URL like s3://bucket/folder, without a user, a query, spaces or any of # % \ * { } [ ]`)
	case rest == "/" || path.Clean("/"+rest) != "/"+strings.TrimSuffix(rest, "/"):
		return errors.New("holds . or .. or //; write it out in full")
	}
	return nil
}

// CheckVersion accepts none.
func CheckVersion(version string) error {
	if version != "" && !versionPattern.MatchString(version) {
		return fmt.Errorf("got %.80q; want up to 128 letters, digits and . _ : + -, starting with a letter or digit", version)
	}
	return nil
}

// SourceWithin reports whether a source is a prefix or lies under it. /data/a is not under /data/ab.
func SourceWithin(source, prefix string) bool {
	prefix = strings.TrimSuffix(prefix, "/")
	return strings.HasPrefix(source, prefix) && (len(source) == len(prefix) || source[len(prefix)] == '/')
}

// SourceTop is the first folder of a path, or the scheme and host of a URL.
func SourceTop(source string) string {
	start := 1
	if IsURL(source) {
		start = strings.Index(source, "://") + len("://")
	}
	if end := strings.IndexByte(source[start:], '/'); end >= 0 {
		return source[:start+end]
	}
	return source
}
