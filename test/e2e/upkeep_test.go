package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/test/rig"
)

// resumable waits for its notice in its first attempt, and then says where it resumed.
func (s shell) resumable() string {
	return `if [ $ALLOT_ATTEMPT != 1 ]; then echo resumed on $ALLOT_NODE; exit; fi
		trap 'echo saved; exit' TERM; echo $ALLOT_NODE > started; ` + s.until("never")
}

func TestDrainMovesWorkAndKeepsTheNodeEmpty(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.up("--simulate-gpus", "2x2")
	id := s.submit(s.resumable(), "--checkpoint")
	assert.Equal(t, "n0", s.awaitFile("started"))

	s.allot("node", "drain", "n0", "--reason", "bad fan", "--wait")
	assert.Regexp(t, `(?s)n0 +drained .* ×× .*n0 is drained by admin: bad fan`, s.allot("nodes"))
	s.allot("wait", id)
	assert.Regexp(t, `saved\nresumed on n1$`, s.allot("logs", id))
	assert.Contains(t, s.allot("why", id), "attempt 1 ended because node n0 is drained by admin: bad fan")

	gang := s.submit("true", "--gpus", "4")
	assert.Equal(t, api.WaitCordon, asJSON[api.Explanation](s, "why", gang).Reason)
	assert.Contains(t, s.allot("why", gang), "bad fan")
	s.allot("node", "uncordon", "n0")
	s.allot("wait", gang)
}

func TestMaintenanceWindowEmptiesANodeAndHoldsJobsBack(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.up("--simulate-gpus", "1x2")
	later := s.allot("node", "maintain", "n0", "--from", "+2h", "--for", "1h", "--reason", "firmware")
	assert.Contains(t, s.allot("nodes"), "Maintenance window 1 takes n0 from")
	assert.Regexp(t, `1 .* n0 +firmware`, s.allot("node", "windows"))
	long := s.submit("true", "--preemptible=false", "--time-limit", "3h")
	s.allot("wait", s.submit("true", "--preemptible=false", "--time-limit", "1h"))
	assert.Contains(t, s.allot("why", long), "it would not end before maintenance window 1 (firmware)")
	s.allot("node", "cancel-window", later)
	s.allot("wait", long)

	id := s.submit(s.resumable(), "--checkpoint")
	s.awaitFile("started")
	s.allot("node", "maintain", "n0", "--from", "+1s", "--for", "3s")
	s.allot("wait", id)
	assert.Regexp(t, `saved\nresumed on n0$`, s.allot("logs", id))
	assert.Empty(t, s.allot("node", "windows"))
}

func TestNodeThatFailsTheJobsOfSeveralUsersIsCordoned(t *testing.T) {
	t.Parallel()
	c := startWatched(t, 1, "teams: [{name: lab, members: [ada, bob, cy]}]")
	c.services.start("serve", "agent", "--node", "spare1", "--no-gpus").awaitText("registered")
	c.services.start("serve", "agent", "--node", "spare2", "--no-gpus").awaitText("registered")
	fail := func(user string, jobs int) {
		theirs := c
		theirs.shell = c.with(c.awaitFile("data/users/" + user + ".env"))
		for range jobs {
			assert.Equal(t, 3, theirs.try("wait", theirs.onStub("exit 3")).status)
		}
	}
	fail("ada", 6)
	fail("bob", 2)
	assert.Empty(t, c.node().Closures)
	fail("cy", 1)
	rig.Eventually(t, "it is cordoned", func() bool { return len(c.node().Closures) > 0 })
	assert.Contains(t, c.allot("nodes"), "real is cordoned automatically: jobs [1 2 7 8 9] failed there in a row")

	next := c.onStub("true", "--team", "lab")
	assert.Contains(t, c.allot("why", next), "cordoned automatically")
	c.allot("node", "uncordon", "real")
	c.allot("wait", next)
}

func TestNodeCommandsNameTheMistake(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.up("--simulate-gpus", "1x2")
	for command, complaint := range map[string]string{
		"cordon n9":                              `there is no node "n9"`,
		"drain n0 --gpu 2":                       `n0 has no GPU "2"`,
		"uncordon n0":                            "n0 is not cordoned",
		"maintain --from +1h --for 1h":           "missing the nodes",
		"maintain n0 --from +1h --for 0s":        "--for wants a time",
		"maintain n0 --from 2020-01-01 --for 1h": "want a time to come",
		"cancel-window 4":                        "window 4 is not open or to come",
	} {
		r := s.try(append([]string{"node"}, strings.Fields(command)...)...)
		assert.NotZero(t, r.status, command)
		assert.Contains(t, r.stderr, complaint, command)
	}
}

func TestListsShowPartsOfGPUs(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.write("cluster.yaml", "nodes: [{name: n, gpus: 4, mig: 1}]")
	s.up("--config", "cluster.yaml")
	for i, flags := range [][]string{{"--gpus", "0.1"}, {"--gpus", "0.2"}, {"--mig", "1g.10gb"}} {
		s.submit(fmt.Sprintf("echo > started%d; %s", i, s.until("never")), flags...)
		s.awaitFile(fmt.Sprint("started", i))
	}
	assert.Regexp(t, `1 .* 0\.1 +running.*\n2 .* 0\.2 +running.*\n3 .* 1g\.10gb +running`, s.allot("jobs"))
	assert.Regexp(t, `a MIG instance of 1g\.10gb, counted as 0\.14\d\n`, s.allot("status", "3"))
	assert.Regexp(t, `▄.* 0\.44\d/4 `, s.allot("nodes"))
	assert.Regexp(t, `default +4 +- +0\.44\d +0 `, s.allot("teams"))
}
