package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/services/agent/gpu/gputest"
	"github.com/allotproject/allot/test/rig"
)

var signInLink = regexp.MustCompile(`http://\S+/sign-in/\w+`)

const noDialog = `!document.querySelector("dialog")`

func TestConsoleSignIn(t *testing.T) {
	t.Parallel()
	c := upOnTheWeb(t)
	b := c.browse(http.StatusUnauthorized)
	b.load(c.web)
	b.signIn("ada:wrong")
	b.shows("[role=alert]", "the user or the password is wrong")
	b.signIn(c.token("ada"))
	b.awaitSignedIn()
	b.shows("header", "ada")
	held := evaluate[string](b, "JSON.stringify([sessionStorage, localStorage])")
	assert.NotContains(t, held, strings.TrimPrefix(c.token("ada"), "ada:"))
	copied := newWebClient(t, c.web, evaluate[string](b, "sessionStorage.session"))
	copied.do("POST /jobs", shellJob("true"))
	b.press("Sign out")
	b.await(button, "Sign in")
	copied.refused(http.StatusUnauthorized, "POST /jobs", shellJob("true"))
	assert.Empty(t, evaluate[string](b, `document.cookie + (sessionStorage.session ?? "") + (localStorage.session ?? "")`))

	link := c.as("bob").allot("console")
	b.load(link)
	b.awaitSignedIn()
	b.shows("header", "bob")
	assert.NotContains(t, evaluate[string](b, "location.href"), "sign-in")
	b.press("Sign out")
	b.await(button, "Sign in")
	b.load(link)
	b.shows("[role=alert]", "this link has been used")
	assert.False(t, b.has("Sign out"))
}

func TestConsoleSubmitsExplainsAndCancels(t *testing.T) {
	t.Parallel()
	c := upOnTheWeb(t)
	b := c.browseAs("bob", http.StatusBadRequest)
	b.press("Submit a job")
	b.fill("command", "echo hello; until [ ! -d "+c.dir+" ]; do sleep 0.2; done")
	b.fill("name", "first")
	b.fill("gpus", "6")
	b.fill("time_limit", "soon")
	b.press("Submit")
	b.shows("dialog [role=alert]", "time_limit")
	b.fill("time_limit", "1h") // all else is still there
	b.press("Submit")
	b.await(`document.querySelector('svg g[data-job="1"][data-use="guaranteed"]')`)
	assert.Equal(t, []string{"first", "vision", "bob"}, []string{c.job("1").Name, c.job("1").Team, c.job("1").User})

	second := c.as("bob").submit(c.until("never"), "--gpus", "4", "--name", "second")
	b.visit("jobs")
	b.shows("tr", "it needs 4 GPU(s), with 2 free")
	b.visit("jobs/" + second)
	b.shows("#why", "it needs 4 GPU(s), with 2 free")
	b.shows("main", "estimated start")

	b.visit("jobs/1")
	b.shows("pre", "hello")
	b.press("Cancel job")
	b.press("Cancel the job")
	b.shows("#why", "cancelled by bob")
	rig.Eventually(t, "it is cancelled", func() bool { return c.job("1").State == api.Cancelled })
	b.visit("grid")
	b.await(`document.querySelector('svg g[data-job="2"][data-use="guaranteed"]')`)
}

func TestConsoleChangesAQuotaAndDrainsANode(t *testing.T) {
	t.Parallel()
	c := upOnTheWeb(t)
	job := c.as("ada").submit(c.until("never"), "--gpus", "4")
	rig.Eventually(t, "it borrows", func() bool { return c.job(job).Borrowing })
	b := c.browseAs("admin")
	b.visit("teams")
	for _, change := range [][2]string{{"vision", "3"}, {"nlp", "5"}} {
		b.press("Edit " + change[0])
		b.fill("guaranteed", change[1])
		b.press("Save")
		b.await(noDialog)
	}
	assert.Regexp(t, `nlp +5 .*\nvision +3 `, c.allot("teams"))
	assert.Contains(t, c.allot("config", "show"), "ada", "the members are kept")
	assert.False(t, c.job(job).Borrowing)

	b.visit("nodes")
	b.press("Drain n0")
	b.fill("reason", "a loud fan")
	b.press("Drain")
	b.shows("tr", "drained")
	rig.Eventually(t, "its job is requeued", func() bool { return c.job(job).State == api.Pending })
	assert.Contains(t, c.allot("nodes"), "a loud fan")
	b.press("Uncordon n0")
	rig.Eventually(t, "it runs again", func() bool { return c.job(job).Attempt == 2 })
}

func TestConsoleKeys(t *testing.T) {
	t.Parallel()
	c := upOnTheWeb(t)
	job := c.as("bob").submit(c.until("never"), "--gpus", "8")
	b := c.browseAs("ada", http.StatusForbidden)
	for i, page := range []string{"grid", "jobs", "teams", "services", "nodes", "usage", "reports"} {
		b.keys(fmt.Sprint(i + 1))
		b.shows("nav [aria-current=page]", page)
	}
	background := "getComputedStyle(document.body).backgroundColor"
	before := evaluate[string](b, background)
	b.keys("t")
	b.await(background+" !== %s", before)

	b.keys("?")
	b.shows("dialog", "light or dark")
	b.keys(kb.Escape)
	b.await(noDialog)
	b.keys("n")
	b.fill("command", "n1t") // in a field they are only letters
	assert.Equal(t, "n1t#/reports", evaluate[string](b, "document.activeElement.value + location.hash"))
	b.keys(kb.Escape)
	b.await(noDialog)

	b.keys("1")
	b.await(`document.querySelector("svg g[data-job]")`)
	b.focus(`document.querySelector("svg[role=application]")`)
	b.keys(kb.ArrowRight)
	b.shows("[aria-live]", "vision")
	b.keys(kb.Enter)
	b.await("location.hash === %s", "#/jobs/"+job)
}

func TestConsoleOffersAUserOnlyWhatTheyMayDo(t *testing.T) {
	t.Parallel()
	c := upOnTheWeb(t)
	other, own := c.as("bob").submit("echo classified; "+c.until("never")), c.as("ada").submit("echo mine; "+c.until("never"))
	rig.Eventually(t, "there is output", func() bool { return c.allot("logs", other) == "classified" })
	b := c.browseAs("ada", http.StatusForbidden)
	for _, page := range []struct {
		place, shows string
		lacks        []string
	}{
		{"teams", "assurance", []string{"Edit", "Add a team", "Pause"}},
		{"nodes/n0", "GPU-", []string{"Drain"}},
		{"nodes", "needing attention", []string{"Drain"}},
		{"jobs/" + other, "not yours to read", []string{"Cancel job"}},
	} {
		b.visit(page.place)
		b.shows("main", page.shows)
		for _, name := range page.lacks {
			assert.False(t, b.has(name), "%s on %s", name, page.place)
		}
	}
	assert.NotContains(t, evaluate[string](b, "document.body.innerHTML"), "classified")
	b.visit("jobs/" + own)
	b.shows("pre", "mine")
	assert.True(t, b.has("Cancel job"))
}

func TestConsoleLetsALeadCancelTheirTeamsJobs(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.write("cluster.yaml", company)
	c := webCluster{s, s.up("--config", "cluster.yaml").httpURL()}
	job := c.as("alice").submit(c.until("never"))
	b := c.browseAs("lena")
	b.visit("jobs/" + job)
	b.press("Cancel job")
	b.press("Cancel the job")
	b.shows("#why", "cancelled by lena")
}

func TestConsoleRendersEveryPageOfTheDemo(t *testing.T) {
	t.Parallel()
	findChromium(t)
	s := newShell(t)
	cluster := s.up("--demo")
	b := webCluster{s, cluster.httpURL()}.browse()
	b.load(signInLink.FindString(cluster.Text()))
	for _, use := range []api.Use{api.UseGuaranteed, api.UseBorrowed, api.UsePlanned, api.UseReserved} {
		b.await(`document.querySelector(%s)`, fmt.Sprintf("svg g[data-use=%s]", use))
	}
	for _, page := range [][2]string{
		{"jobs", "demo-"}, {"jobs/1", "step 1 of"}, {"jobs?view=all", "demo-pretrain"}, {"jobs/1000000001", "hello from replica"},
		{"teams", "speech"}, {"services", "demo-chat"}, {"nodes", "n3"}, {"nodes/n0", "GPU-"},
		{"usage?by=department", "research"}, {"usage?by=service", "demo-chat"}, {"reports", "vision"}, {"grid?span=7d", "speech"}, {"nowhere", "no such page"},
	} {
		b.visit(page[0])
		b.shows("main", page[1])
		assert.Empty(t, evaluate[string](b, `document.querySelector("[role=alert]")?.textContent ?? ""`), page[0])
		assert.NotRegexp(t, `undefined|NaN|\[object|Invalid Date`, evaluate[string](b, `document.querySelector("main").innerText`), page[0])
	}
}

func TestConsoleShowsANodesGPUsAndTheirProcesses(t *testing.T) {
	t.Parallel()
	findChromium(t)
	c := startStubCluster(t, gputest.Current)
	pid, description := startStranger(t)
	c.driver.Change("GPU-a", occupy(pid))
	c.agent()
	id := c.submit(c.until("never"), "--gpus", "2")
	b := webCluster{c.shell, asJSON[api.Session](c.shell, "whoami").Console}.browse()
	b.load(signInLink.FindString(c.allot("console")))
	b.awaitSignedIn()
	b.visit("nodes/real")
	for _, text := range []string{"GPU 0: " + description, "job " + id, "2 of 80 GiB", "not allot's"} {
		b.shows("main", text)
	}
}

func TestConsoleOfAnEmptyAndOfALargeCluster(t *testing.T) {
	t.Parallel()
	c := upOnTheWeb(t, "--simulate-gpus", "5x64")
	b := c.browseAs("admin")
	for _, page := range [][2]string{{"grid", "nothing has run"}, {"jobs", "nothing waits"}, {"services", "no services"}, {"usage", "nothing was used"}, {"reports", "submitted none"}} {
		b.visit(page[0])
		b.shows("main", page[1])
	}
	c.as("bob").submit(c.until("never"), "--gpus", "64")
	b.visit("grid")
	b.shows("main", "vision")
	assert.False(t, evaluate[bool](b, `Boolean(document.querySelector("svg g[data-job]"))`), "so many GPUs are drawn as layers")
}
