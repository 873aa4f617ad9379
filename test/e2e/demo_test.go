package e2e

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/test/rig"
)

func TestDemoMakesALivelyClusterAndTidiesUp(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	serves := func() bool {
		shown := s.try("service", "show", "demo-chat", "--json")
		return shown.status == 0 && asJSON[api.Service](s, "service", "show", "demo-chat").Ready > 0
	}
	cluster := s.up("--demo")
	assert.Contains(t, cluster.Text(), cluster.httpURL()+"/#/sign-in/")
	assert.Len(t, asJSON[[]api.Node](s, "nodes"), 4)
	rig.Eventually(t, "a gang and a fraction run, a job borrows and another waits", func() bool {
		jobs := asJSON[[]api.Job](s, "jobs")
		some := func(is func(api.Job) bool) bool { return slices.ContainsFunc(jobs, is) }
		return some(func(j api.Job) bool { return len(j.Nodes) > 1 }) && some(func(j api.Job) bool { return j.GPUs < 1 && j.State == api.Running }) &&
			some(func(j api.Job) bool { return j.Borrowing }) && some(func(j api.Job) bool { return j.State == api.Pending })
	})
	rig.Eventually(t, "job 1 has output", func() bool { return strings.Contains(s.allot("logs", "1"), "step 1 of") })
	rig.Eventually(t, "the service serves", serves)
	rig.Eventually(t, "its forecast has a day in it", func() bool { return len(asJSON[api.Service](s, "service", "show", "demo-chat").Curve) > 3 })

	mine := s.submit(s.until("go"), "--gpus", "2")
	rig.Eventually(t, "the user's job runs", func() bool { return s.job(mine).State == api.Running })
	assert.Equal(t, "default", s.job(mine).Team)
	require.Zero(t, cluster.end(syscall.SIGTERM))
	assert.NotContains(t, cluster.Text(), "the demo could not")

	cluster = s.up()
	assert.NotContains(t, cluster.Text(), "sign-in/")
	assert.Contains(t, cluster.Text(), `console" prints a link`)
	rig.Eventually(t, "only the user's job is left", func() bool {
		jobs := asJSON[[]api.Job](s, "jobs")
		return len(jobs) == 1 && jobs[0].Name == "sh" && len(asJSON[[]api.Service](s, "service", "list")) == 0
	})
	require.Zero(t, cluster.end(syscall.SIGTERM))

	s.up("--demo")
	rig.Eventually(t, "the service is back", serves)
}

func TestDemoChangesNoConfigurationOfAClusterInUse(t *testing.T) {
	t.Parallel()
	for name, use := range map[string]func(shell){
		"configured": func(s shell) {
			s.write("cluster.yaml", "teams: [{name: lab}, {name: a, parent: lab, limit: 2}, {name: b, parent: lab}]")
			s.allot("config", "apply", "cluster.yaml")
		},
		"has had a job": func(s shell) { s.allot("wait", s.submit("true")) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newShell(t)
			cluster := s.up()
			use(s)
			config := s.allot("config", "show")
			require.Zero(t, cluster.end(syscall.SIGTERM))

			cluster = s.up("--demo")
			rig.Eventually(t, "it has submitted some jobs", func() bool { return len(asJSON[[]api.Job](s, "jobs", "--all")) >= 4 })
			assert.Equal(t, config, s.allot("config", "show"))
			assert.Len(t, asJSON[[]api.Node](s, "nodes"), 2)
			assert.Empty(t, asJSON[[]api.Service](s, "service", "list"))
			assert.NotContains(t, cluster.Text(), "the demo could not")
		})
	}
}
