package compose

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// stack runs a project as processes.
type stack struct {
	t *testing.T
	project
	image     image
	dir, path string
	// Each stack has a network within loopback, and shifts every port by the same amount.
	network string
	shift   int
	running map[string]*process
}

func newStack(t *testing.T, files []string) *stack {
	s := &stack{
		t: t, project: load(t, files, "*"), path: programs + ":" + os.Getenv("PATH"), running: map[string]*process{},
		network: fmt.Sprintf("127.%d.%d.", 1+rand.N(250), rand.N(250)), shift: 10000 + rand.N(10000),
	}
	s.image = readImage(t, s.project)
	var err error
	s.dir, err = publicFolder()
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(s.dir) })
	return s
}

func (s *stack) volume(name string) string { return filepath.Join(s.dir, "volumes", name) }

func (s *stack) host(name string) string {
	require.Contains(s.t, s.Services, name, "no such host")
	if other, shared := strings.CutPrefix(s.Services[name].NetworkMode, "container:"+s.Name+"-"); shared {
		return s.host(strings.TrimSuffix(other, "-1"))
	}
	return s.network + strconv.Itoa(1+slices.Index(slices.Sorted(maps.Keys(s.Services)), name))
}

func (s *stack) port(text string) string {
	port, err := strconv.Atoi(text)
	require.NoError(s.t, err)
	return strconv.Itoa(port + s.shift)
}

func (s *stack) address(host, port string) string { return s.host(host) + ":" + s.port(port) }

// published is where a port of the host leads.
func (s *stack) published(port string) string {
	for name, spec := range s.Services {
		for _, p := range spec.Ports {
			if p.Published == port {
				return s.address(name, strconv.Itoa(p.Target))
			}
		}
	}
	require.FailNow(s.t, "nothing publishes the port "+port)
	return ""
}

// up starts the services that need no profile and those that are named, and waits for their health checks.
func (s *stack) up(more ...string) {
	for name, spec := range s.Services {
		if len(spec.Profiles) == 0 || slices.Contains(more, name) {
			s.launch(name)
		}
	}
	for name := range s.running {
		if len(s.Services[name].Healthcheck.Test) > 0 {
			s.awaitHealth(name)
		}
	}
}

func (s *stack) launch(name string) *process {
	if s.running[name] != nil {
		return s.running[name]
	}
	spec := s.Services[name]
	for other := range spec.DependsOn {
		s.launch(other)
	}
	for other, need := range spec.DependsOn {
		switch need.Condition {
		case "service_healthy":
			s.awaitHealth(other)
		case "service_completed_successfully":
			require.Zero(s.t, s.running[other].wait(), other)
		}
	}
	s.running[name] = start(s.t, s.create(name, spec).main())
	return s.running[name]
}

func (s *stack) awaitHealth(name string) {
	s.running[name].await(name+" is healthy", s.create(name, s.Services[name]).healthy)
}

// down keeps only the volumes.
func (s *stack) down() {
	for name, p := range s.running {
		assert.NotContains(s.t, p.Text(), "Violation", "%s lacks a permission", name)
		p.stop()
	}
	clear(s.running)
	require.NoError(s.t, os.RemoveAll(filepath.Join(s.dir, "containers")))
	s.create("cli", s.Services["cli"]) // a job starts in the folder that it was submitted from
}

// startCLI is "docker compose run cli".
func (s *stack) startCLI(entrypoint []string, args ...string) *process {
	spec := s.Services["cli"]
	spec.Entrypoint, spec.Command = entrypoint, args
	return start(s.t, s.create("cli", spec).main())
}

func (s *stack) cli(args ...string) string {
	s.t.Helper()
	return s.startCLI(nil, args...).result()
}

// result is what a process that must succeed said.
func (p *process) result() string {
	p.t.Helper()
	require.Zero(p.t, p.wait(), "%v: %s", p.command.Args, p.Text())
	return strings.TrimSpace(p.Text())
}
