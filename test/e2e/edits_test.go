package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/test/rig"
)

const twoAdmins = "admins: [root2]\n" + twoTeams

func (s shell) config() *cluster.Config { return new(asJSON[cluster.Config](s, "config", "show")) }

func (s shell) replace(name, old, with string) {
	require.Contains(s.t, s.read(name), old)
	s.write(name, strings.Replace(s.read(name), old, with, 1))
}

func asBody(t *testing.T, config *cluster.Config) string {
	body, err := json.Marshal(config)
	require.NoError(t, err)
	return string(body)
}

// limit sets a team's as a program would, by reading and writing the whole.
func (c webCluster) limit(user, team string, gpus int) {
	config := c.config()
	config.Team(team).Limit = &gpus
	c.webClient(user).do("PUT /config", asBody(c.t, config))
}

func TestAChangeCannotUndoOneThatItHasNotSeen(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.write("cluster.yaml", twoAdmins)
	c := webCluster{s, s.up("--config", "cluster.yaml").httpURL()}

	stale := c.config()
	c.limit("root2", "nlp", 4)
	refusal := c.webClient("admin").refused(http.StatusConflict, "PUT /config", asBody(t, stale))
	assert.Regexp(t, `teams.nlp.limit \(by root2\).*version 3`, refusal.Message)
	stranger := listen(t, s.url())
	require.NoError(t, stranger.Publish(api.ConfigSubject("admin"), []byte(asBody(t, stale))))
	rig.Eventually(t, "the same is refused over NATS", func() bool {
		return strings.Count(s.allot("log", "show", "--json"), `"code":"conflict"`) == 2
	})

	s.replace("cluster.yaml", "guaranteed: 6", "guaranteed: 5")
	assert.Regexp(t, `teams.nlp.limit \(by root2\).*--force`, s.refused("config", "apply", "cluster.yaml"))
	s.replace("cluster.yaml", "guaranteed: 2", "guaranteed: 2, limit: 4")
	s.allot("config", "apply", "cluster.yaml")
	s.replace("cluster.yaml", "limit: 4", "limit: 3") // which its author has now seen
	s.allot("config", "apply", "cluster.yaml")

	for _, name := range []string{"one.yaml", "two.yaml"} {
		s.write(name, s.allot("config", "show"))
	}
	for _, step := range [][2]string{{"limit: 3", "limit: 7"}, {"limit: 7", "limit: 8"}} {
		s.replace("one.yaml", step[0], step[1])
		s.allot("config", "apply", "one.yaml")
	}
	assert.Contains(t, s.refused("config", "apply", "two.yaml"), "teams.nlp.limit")
	assert.Contains(t, s.refused("config", "apply", "cluster.yaml"), "teams.nlp.limit")
	assert.Equal(t, 8, *s.config().Team("nlp").Limit)
	s.allot("config", "apply", "two.yaml", "--force")
	assert.Equal(t, 3, *s.config().Team("nlp").Limit)
}

func TestARestartKeepsEditsAndAppliesWhatItsFileHasChanged(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.write("cluster.yaml", twoAdmins)
	up := s.up("--config", "cluster.yaml")
	webCluster{s, up.httpURL()}.limit("root2", "nlp", 4)
	edited := s.config()
	restart := func() string {
		require.Zero(t, up.end(syscall.SIGTERM))
		up = s.up("--config", "cluster.yaml")
		return up.Text()
	}
	assert.Contains(t, restart(), "stay in force: teams.nlp.limit")
	assert.Equal(t, edited, s.config())

	require.NoError(t, os.Remove(s.path("data/applied.json")), "as in a folder of an earlier release")
	s.replace("cluster.yaml", "guaranteed: 6", "guaranteed: 5")
	assert.Contains(t, restart(), "now sets teams.vision.guaranteed")
	assert.Equal(t, []int{4, 5}, []int{*s.config().Team("nlp").Limit, s.config().Team("vision").Guaranteed})

	s.replace("cluster.yaml", "guaranteed: 2", "guaranteed: 2, limit: 3")
	assert.Contains(t, restart(), "replaces edits made since it was last applied, to teams.nlp.limit")
	assert.Equal(t, 3, *s.config().Team("nlp").Limit)
}

func TestAServicesFileKeepsItsFloorsAndOthersChanges(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.up("--simulate-gpus", "1x4")
	s.applyService("one", "max: 3, drain: 0s")
	s.allot("service", "floor", "chat", "--replicas", "3", "--from", "+20h", "--for", "1h")
	for _, most := range []string{"4", "2"} {
		s.applyService("one", "drain: 0s, max: "+most)
		require.Len(t, s.service().Spec.Floors, 1)
	}
	assert.Equal(t, 2, s.service().Spec.Floors[0].Replicas)

	ada, _ := s.issue("ada")
	s.replace("service.yaml", "max: 2", "max: 1, floors: []")
	assert.Contains(t, ada.refused("service", "apply", "service.yaml"), "max (by admin)")
	ada.allot("service", "apply", "service.yaml", "--force")
	assert.Empty(t, s.service().Spec.Floors)
}

func TestConsoleAddsTeamsWithoutTheImplicitOnesRights(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	c := webCluster{s, s.up("--simulate-gpus", "1x8").httpURL()}
	job := c.submit(c.until("done"))
	b := c.browseAs("admin", http.StatusConflict)
	b.visit("teams")
	b.press("Add a team")
	b.fill("name", "nlp")
	b.fill("guaranteed", "8")
	b.fill("members", "ada")
	b.press("Save")
	b.await(noDialog)
	teams := asJSON[api.Teams](s, "teams").Teams
	require.Len(t, teams, 2)
	assert.Equal(t, []float64{8, 0}, []float64{teams[0].Guaranteed, teams[1].Guaranteed})
	eve, _ := c.issue("eve")
	assert.Contains(t, eve.refused("submit", "--team", "default", "--tier", "1", "true"), "not a member")

	b.press("Edit nlp")
	b.fill("weight", "2")
	c.limit("admin", "nlp", 8)
	b.press("Save")
	b.shows("dialog [role=alert]", "teams.nlp.limit (by admin)")

	s.write("cluster.yaml", "teams: [{name: nlp, guaranteed: 8, limit: 8, members: [ada]}]")
	assert.Contains(t, s.try("config", "apply", "cluster.yaml", "--force").stderr, "default still has work")
	s.write("done", "")
	s.allot("wait", job)
	s.allot("config", "apply", "cluster.yaml")
	assert.Equal(t, []string{"nlp"}, s.config().TeamNames())
}
