// Package highstest lets tests use HiGHS.
package highstest

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/allotproject/allot/services/solver/advisor/highs"
)

// Require loads HiGHS, and points child processes at the checkout's copy if there is one.
// Without HiGHS it skips the test, except in CI, where it fails it.
func Require(t *testing.T) *highs.Library {
	t.Helper()
	_, thisFile, _, _ := runtime.Caller(0)
	checkout := filepath.Join(filepath.Dir(thisFile), "../../../../../.tools/highs/lib")
	if _, err := os.Stat(checkout); err == nil && os.Getenv(highs.LibraryVariable) == "" {
		t.Setenv(highs.LibraryVariable, checkout)
	}
	library, err := highs.Load()
	switch {
	case err != nil && os.Getenv("CI") == "true":
		t.Fatal(err)
	case err != nil:
		t.Skip(err)
	}
	return library
}
