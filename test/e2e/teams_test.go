package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/test/rig"
)

const twoTeams = `
nodes: [{name: n, count: 1, gpus: 8}]
teams:
  - {name: nlp, guaranteed: 2, members: [ada]}
  - {name: vision, guaranteed: 6, members: [bob]}
`

func (s shell) as(user string) shell { return s.with(s.awaitFile("data/users/" + user + ".env")) }

func upWithTeams(t *testing.T) shell {
	s := newShell(t)
	s.write("cluster.yaml", twoTeams)
	s.up("--config", "cluster.yaml")
	return s
}

func TestOwnerReclaimsAndTheBorrowerResumesFromItsCheckpoint(t *testing.T) {
	t.Parallel()
	s := upWithTeams(t)
	ada, bob := s.as("ada"), s.as("bob")
	borrower := ada.submit(`cd $ALLOT_CHECKPOINT_DIR; [ -e saved ] && exec echo resumed
		trap 'touch saved; exit' USR1; echo 1/4 > $ALLOT_PROGRESS_FILE; echo > $OLDPWD/started; while :; do sleep 0.05; done`,
		"--gpus", "8", "--checkpoint", "--signal", "SIGUSR1")
	s.awaitFile("started")
	rig.Eventually(t, "its progress shows", func() bool { return s.job(borrower).Progress == 0.25 })
	assert.True(t, s.job(borrower).Borrowing)
	assert.Regexp(t, `nlp +2 +- +8 +8 +0 +25%`, s.allot("teams"))

	owner := bob.submit("echo > owner; "+s.until("go"), "--gpus", "6", "--time-limit", "1h")
	s.awaitFile("owner")
	rig.Eventually(t, "the borrower is requeued", func() bool { return s.job(borrower).State == api.Pending })
	why := ada.allot("why", borrower)
	assert.Contains(t, why, "it cannot displace job(s) "+owner+" (sh): inside another team's guarantee")
	assert.Contains(t, why, "an owner took back the GPUs that it had borrowed")
	assert.Contains(t, why, "Estimated start: 2")

	preview := asJSON[api.Explanation](ada, "submit", "--dry-run", "--gpus", "4", "-f", s.jobFile())
	assert.Equal(t, api.WaitCapacity, preview.Reason)
	assert.True(t, preview.EstimatedStart.After(time.Now()))
	require.Len(t, preview.Warnings, 1)
	assert.Contains(t, preview.Warnings[0], "borrowed GPUs")

	s.write("go", "")
	job := asJSON[api.Job](ada, "wait", borrower)
	assert.Equal(t, []int{2, 1}, []int{job.Attempt, job.Preemptions})
	assert.Zero(t, job.WorkLost)
	assert.Contains(t, ada.allot("logs", borrower), "resumed")
}

func (s shell) jobFile() string {
	s.write("job.yaml", "command: [true]")
	return "job.yaml"
}

func TestWorkSinceTheLastCheckpointIsRecordedAsLost(t *testing.T) {
	t.Parallel()
	s := upWithTeams(t)
	submitted := s.as("ada").try("submit", "--gpus", "8", "--", "sh", "-c", `[ $ALLOT_ATTEMPT = 1 ] || exit 0; touch $ALLOT_CHECKPOINT_FILE; `+s.until("never"))
	assert.Contains(t, submitted.stderr, "likely to run on borrowed GPUs")
	assert.Contains(t, s.as("ada").try("submit", "--dry-run", "--gpus", "64", "--", "true").stderr, "waits for more nodes")
	id := strings.TrimSpace(submitted.stdout)
	rig.Eventually(t, "its checkpoint shows", func() bool { return !s.job(id).Checkpointed.IsZero() })

	s.as("bob").submit("true")
	job := asJSON[api.Job](s, "wait", id)
	assert.Positive(t, job.WorkLost)
	assert.Less(t, job.WorkLost.Std(), job.Started.Sub(job.Submitted))
}

func TestUsersKeepToTheirOwn(t *testing.T) {
	t.Parallel()
	s := upWithTeams(t)
	ada, bob := s.as("ada"), s.as("bob")
	id := ada.submit("echo secret; " + s.until("never"))
	assert.Empty(t, bob.job(id).Command)
	for call, refusal := range map[string]string{
		"logs " + id:                     "only they or an administrator",
		"cancel " + id:                   "only they or an administrator",
		"submit --team nlp -- true":      "bob is not a member of team nlp",
		"submit --tier 1 -- true":        "may not use tier 1",
		"config show":                    "only an administrator",
		"grant vision --gpus 1 --for 1h": "only an administrator",
		"watch":                          "Permissions Violation",
	} {
		got := bob.try(strings.Fields(call)...)
		assert.Equal(t, 1, got.status, call)
		assert.Contains(t, got.stderr, refusal, call)
	}
}

func TestAdministratorChangesTheRulesWithoutARestart(t *testing.T) {
	t.Parallel()
	s := upWithTeams(t)
	s.write("next.yaml", strings.Replace(twoTeams, "guaranteed: 2, members: [ada]", "guaranteed: 2, limit: 4, members: [cy]", 1))
	diff := s.allot("config", "apply", "next.yaml")
	assert.Contains(t, diff, "-    members: [ada]\n+    members: [cy]\n")
	assert.Contains(t, diff, "+    limit: 4\n")
	assert.Empty(t, s.allot("config", "apply", "next.yaml"))
	cy := s.as("cy")
	assert.Contains(t, cy.try("submit", "--gpus", "6", "true").stderr, "over team nlp's limit of 4")

	s.allot("pause", "--note", "maintenance")
	firm := cy.submit("true", "--gpus", "4", "--preemptible=false", "--time-limit", "10m")
	assert.Contains(t, cy.allot("why", firm), "scheduling is paused: maintenance")
	s.allot("resume")
	assert.Equal(t, api.WaitGuarantee, asJSON[api.Explanation](cy, "why", firm).Reason)

	grant := s.allot("reserve", "nlp", "--gpus", "4", "--for", "1h")
	cy.allot("wait", firm)
	assert.Regexp(t, `vision +3 of 6`, s.allot("teams"))
	s.allot("revoke", grant)
	assert.Empty(t, asJSON[api.Teams](s, "teams").Grants)
}

func TestEarliestStartHoldsAJobAndReservesItsGPUs(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.up("--simulate-gpus", "1x8")
	stranger := listen(t, s.url())
	later := s.submit("true", "--gpus", "8", "--earliest-start", "+2h", "--deadline", "+4h", "--time-limit", "1h")
	stranger.await("job.reserved", 1)
	assert.Equal(t, s.job(later).EarliestStart, asJSON[api.Explanation](s, "why", later).EstimatedStart)

	inTheWay := s.submit("true", "--preemptible=false")
	why := asJSON[api.Explanation](s, "why", inTheWay)
	assert.Equal(t, api.WaitReservation, why.Reason)
	assert.Contains(t, why.Advice[0], "set a time limit of at most 1h")
	s.allot("wait", s.submit("true", "--preemptible=false", "--time-limit", "1h"))

	soon := asJSON[api.Job](s, "wait", s.submit("true", "--earliest-start", "+1s", "--time-limit", "1m"))
	assert.False(t, soon.Started.Before(soon.EarliestStart))
}
