// Package rig has what the tests of real processes share.
package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Patience bounds every wait. It is only ever reached by a failing test.
const Patience = 2 * time.Minute

// Main runs a package's tests with allot built for them, with the race detector if they have it.
func Main(m *testing.M, binary *string) {
	dir, err := os.MkdirTemp("", "allot-test")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	*binary = filepath.Join(dir, "allot")
	args := []string{"build", "-o", *binary}
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	if output, err := exec.Command("go", append(args, "github.com/allotproject/allot/cmd/allot")...).CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, output))
	}
	m.Run()
}

// Eventually returns once done returns true.
func Eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	deadline := time.After(Patience)
	for tick := time.Tick(50 * time.Millisecond); !done(); {
		select {
		case <-tick:
		case <-deadline:
			t.Fatal("timed out waiting until", what)
		}
	}
}

// Output collects what a process writes, and can be read meanwhile.
type Output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *Output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(data)
}

// Text is all so far.
func (o *Output) Text() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}
