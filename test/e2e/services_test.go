package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/test/rig"
)

func (s shell) applyService(version, fields string) {
	self, err := os.Executable()
	require.NoError(s.t, err)
	s.write("service.yaml", fmt.Sprintf("{name: chat, command: [%q, %s, %s], readiness: /, %s}", self, replicaRole, version, fields))
	s.allot("service", "apply", "service.yaml")
}

func (s shell) service() api.Service { return asJSON[api.Service](s, "service", "show", "chat") }

func (d *daemon) httpURL() string { return regexp.MustCompile(`http://[0-9.:]+`).FindString(d.Text()) }

// get returns the body of a successful answer, and otherwise what went wrong.
func get(url string) (string, error) {
	response, err := (&http.Client{Timeout: rig.Patience}).Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", response.Status, body)
	}
	return string(body), err
}

func TestServiceIsFoundRolledOutRepairedAndDeleted(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	cluster := s.up()
	announcements, err := listen(t, s.url()).SubscribeSync("allot.endpoints.chat")
	require.NoError(t, err)
	var addresses []string
	serves := func(version string) bool {
		var groups []struct{ Targets []string }
		body, _ := get(cluster.httpURL() + "/discovery/prometheus")
		_ = json.Unmarshal([]byte(body), &groups)
		addresses = nil
		for _, group := range groups {
			if answer, _ := get("http://" + group.Targets[0]); answer == version {
				addresses = append(addresses, group.Targets[0])
			}
		}
		return len(groups) == 2 && len(addresses) == 2
	}
	const fields = "gpus: 2, min: 2, max: 3, max_per_node: 1, drain: 0s"

	s.applyService("one", fields)
	rig.Eventually(t, "two replicas serve", func() bool { return serves("one") })
	rig.Eventually(t, "both are announced", func() bool {
		raw, err := announcements.NextMsg(rig.Patience)
		require.NoError(t, err)
		var list api.Endpoints
		require.NoError(t, json.Unmarshal(raw.Data, &list))
		return len(list.Endpoints) == 2 && list.Endpoints[0].Node != list.Endpoints[1].Node
	})
	assert.Regexp(t, `chat +default +0 +2/2 +4`, s.allot("service", "list"))
	assert.Empty(t, asJSON[[]api.Job](s, "jobs"))

	s.applyService("two", fields)
	rig.Eventually(t, "the change is rolled out", func() bool { return serves("two") })
	_, _ = get("http://" + addresses[0] + "/crash")
	rig.Eventually(t, "the crashed replica is replaced", func() bool { return serves("two") })

	s.write("broken.yaml", "{name: chat, command: [no-such-program], "+fields+"}")
	s.allot("service", "apply", "broken.yaml")
	rig.Eventually(t, "the rollout stops", func() bool { return len(s.service().Alerts) > 0 })
	assert.Contains(t, s.allot("service", "show", "chat"), "the rollout has stopped: command not found: no-such-program")
	require.True(t, serves("two"))

	cluster.end(syscall.SIGKILL)
	answer, err := get("http://" + addresses[0])
	require.NoError(t, err, "serving does not need the control plane")
	assert.Equal(t, "two", answer)

	s.up()
	s.allot("service", "delete", "chat")
	rig.Eventually(t, "it is gone", func() bool { return len(asJSON[[]api.Service](s, "service", "list")) == 0 })
	_, err = get("http://" + addresses[0])
	assert.Error(t, err)
}

func TestFloorAndSurgeRaiseAService(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.up()
	s.applyService("one", "max: 4, capacity: 10, drain: 0s")
	s.allot("service", "floor", "chat", "--replicas", "2", "--for", "1h")
	s.write("past.csv", "time,value\n2020-01-05,1\n2020-01-06,n/a\n2020-01-07,1\n2020-01-08,1\n")
	assert.Contains(t, s.try("service", "import", "chat", "past.csv").stderr, `past.csv:3: value: "n/a" is taken as a gap`)
	rig.Eventually(t, "the floor is met", func() bool { return s.service().Ready == 2 })

	stranger := listen(t, s.url())
	rig.Eventually(t, "the surge is met", func() bool {
		for _, body := range []string{`{"value": 100}`, `junk`, `{"value": 1}`, `{"value": 100}`} {
			require.NoError(t, stranger.Publish("allot.demand.chat", []byte(body)))
		}
		return s.service().Ready == 4
	})
}
