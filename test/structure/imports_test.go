// Package structure tests the repository itself.
package structure

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/allotproject/allot/"

var repository = os.DirFS("../..")

func walk(t *testing.T, suffix string, found func(name string, content []byte)) {
	require.NoError(t, fs.WalkDir(repository, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case strings.HasSuffix(name, suffix):
			content, err := fs.ReadFile(repository, name)
			found(name, content)
			return err
		}
		return nil
	}))
}

// imports are each package's, on any system and without its tests. Our own are named by their folders.
type imports map[string][]string

func readImports(t *testing.T) imports {
	all := imports{}
	walk(t, ".go", func(name string, content []byte) {
		file, err := parser.ParseFile(token.NewFileSet(), name, content, parser.ImportsOnly)
		require.NoError(t, err)
		for _, spec := range file.Imports {
			if imported, _ := strconv.Unquote(spec.Path.Value); !strings.HasSuffix(name, "_test.go") {
				all[path.Dir(name)] = append(all[path.Dir(name)], strings.TrimPrefix(imported, module))
			}
		}
	})
	return all
}

// route is a chain of imports that leads from a package to one with a prefix, or empty.
func (all imports) route(from, to string, seen map[string]bool) string {
	for _, next := range all[from] {
		if strings.HasPrefix(next+"/", to+"/") {
			return from + " → " + next
		}
		if !seen[next] {
			seen[next] = true
			if rest := all.route(next, to, seen); rest != "" {
				return from + " → " + rest
			}
		}
	}
	return ""
}

func TestImportRules(t *testing.T) {
	all := readImports(t)
	const nats = "github.com/nats-io"
	rules := map[string][]string{
		"pkg/api":          {"internal", nats},
		"pkg/client":       {"services", "internal/state", nats + "/nats-server"},
		"internal/planner": {"internal/cluster", "internal/event", "internal/state", "pkg/api", nats},
	}
	for _, pure := range []string{"event", "state", "policy", "ledger", "forensics", "sizing", "predict", "demand", "occupancy"} {
		rules["internal/"+pure] = []string{"services", "internal/runner", "database/sql", nats}
	}
	for name, imported := range all {
		if strings.HasPrefix(name, "services/") {
			rules[name] = []string{"services", "cmd"}
		}
		for _, other := range imported {
			wires := name == "internal/controlplane" || strings.HasPrefix(name, "cmd/") || strings.HasPrefix(name, "test/")
			assert.False(t, strings.HasPrefix(other, "services/") && !wires, "%s imports %s; only cmd and controlplane wire services", name, other)
		}
	}
	for name, banned := range rules {
		require.Contains(t, all, name)
		for _, other := range banned {
			assert.Empty(t, all.route(name, other, map[string]bool{}))
		}
	}
}
