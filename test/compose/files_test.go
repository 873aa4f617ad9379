package compose

import (
	"cmp"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/wire/access"
)

func TestComposeAcceptsEveryProfile(t *testing.T) {
	for _, files := range [][]string{single, clustered} {
		plain := load(t, files, "")
		for _, name := range access.Services {
			assert.Contains(t, plain.Services, string(name))
		}
		for name, spec := range load(t, files, "*").Services {
			for _, profile := range spec.Profiles {
				assert.NotContains(t, plain.Services, name)
				assert.Contains(t, load(t, files, profile).Services, name)
			}
		}
	}
}

func TestContainersAreConfined(t *testing.T) {
	p := load(t, clustered, "*")
	own, holders := readImage(t, p), map[string]string{}
	for name, spec := range p.Services {
		if name == "init" {
			assert.Equal(t, "none", spec.NetworkMode)
			continue
		}
		if slices.Contains(spec.Command, "agent") {
			assert.Contains(t, spec.Command, "--account-ids=20000-59999", name)
		} else {
			assert.Regexp(t, `^[1-9]`, cmp.Or(spec.User, own.user), name)
		}
		assert.NotRegexp(t, `^[^/]*[.:][^/]*/`, spec.Image, "an image names no registry")
		assert.True(t, len(spec.Healthcheck.Test) > 0 || slices.Contains(spec.Profiles, "cli") || name == "welcome", "%s has no health check", name)
		for _, port := range spec.Ports {
			assert.Equal(t, "127.0.0.1", port.HostIP, name)
		}
		for _, m := range spec.Volumes {
			if m.Type == "bind" {
				_, err := os.Stat(m.Source)
				assert.NoError(t, err)
			}
			if strings.HasPrefix(m.Source, "secrets") {
				holder, _, _ := strings.Cut(name, "-") // the NATS servers share a folder
				if slices.Contains(spec.Profiles, "cli") {
					holder = "admin"
				}
				assert.True(t, m.ReadOnly && m.Target == "/secrets" && m.Source != "secrets", "%s mounts %v", name, m)
				assert.Equal(t, holder, cmp.Or(holders[m.Source], holder), "two mount %s", m.Source)
				holders[m.Source] = holder
			}
		}
	}
	assert.Contains(t, p.Services["gateway"].Command, "--insecure", "which it needs in a container, though not on loopback")
}

func TestTheImageIsBuiltFromAllThatTheBinaryImports(t *testing.T) {
	list := exec.Command("go", "list", "-deps", "-f", "{{if and .Module .Module.Main}}{{.ImportPath}}{{end}}", checkout+"/cmd/allot")
	packages, err := list.Output()
	require.NoError(t, err)
	require.NotEmpty(t, packages)
	rules := strings.Fields(read(t, checkout+"/.dockerignore"))
	for path := range strings.FieldsSeq(string(packages)) {
		top, _, _ := strings.Cut(strings.TrimPrefix(path, "github.com/allotproject/allot/"), "/")
		require.True(t, slices.Contains(rules, "!"+top), ".dockerignore leaves out %s", path)
	}
}

func TestProbeSaysWhyAProcessIsNotReady(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "solver is starting", http.StatusServiceUnavailable)
	}))
	defer server.Close()
	probe := start(t, exec.Command(programs+"/allot", "probe", server.URL))
	assert.Equal(t, 1, probe.wait())
	assert.Contains(t, probe.Text(), "503 Service Unavailable: solver is starting")
	assert.Equal(t, 2, start(t, exec.Command(programs+"/allot", "probe", "readyz")).wait())
}

func TestSystemdAcceptsTheUnits(t *testing.T) {
	if _, err := exec.LookPath("systemd-analyze"); err != nil {
		t.Skip("needs systemd-analyze")
	}
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(checkout+"/deploy/systemd")))
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return os.WriteFile(path, []byte(strings.ReplaceAll(read(t, path), "/usr/local/bin", programs)), 0o644)
	}))
	verify := exec.Command("systemd-analyze", "verify", "--man=no", "allot-nats.service", "allot-agent.service", "allot@solver.service", "allot@gateway.service")
	verify.Env = append(os.Environ(), "SYSTEMD_UNIT_PATH="+dir+":")
	assert.NotContains(t, start(t, verify).result(), "allot", "a setting that it does not know is only a warning")
}
