package e2e

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/test/rig"
)

const (
	// markup would load an image, set the terminal's title and clear its screen, and reverse what follows.
	markup      = "<img src=x id=bad>\x1b]0;t\a\x1b[2J\u202e"
	markupShown = `<img src=x id=bad>\x1b]0;t`
	controls    = "\x1b\a\u202e"
)

// submitMarkup has job 1 run and job 2 wait for it, both with markup wherever a user can put text.
func submitMarkup(c webCluster) {
	for _, user := range []string{"bob", "ada"} {
		c.as(user).allot("submit", "--gpus", "6", "--name", markup, "--project", markup, "--label", markup+"="+markup, "--time-limit", "1h",
			"--", "sh", "-c", `printf '%s\n' "$0"; `+c.until("never"), markup)
		rig.Eventually(c.t, "the first has output", func() bool { return c.allot("logs", "1") != "" })
	}
	rig.Eventually(c.t, "it is billed", func() bool { return len(asJSON[[]api.UsageRow](c.shell, "usage", "--by", "job")) > 0 })
}

func TestMarkupShowsAsTextInTheCLI(t *testing.T) {
	t.Parallel()
	c := upOnTheWeb(t)
	watch := c.start("watch")
	watch.awaitText("Watching allocations")
	submitMarkup(c)
	for _, command := range []string{"jobs", "jobs --all", "status 1", "status 2", "why 2", "usage --by job", "usage --by project"} {
		r := c.try(strings.Fields(command)...)
		assert.Contains(t, r.stdout, markupShown, command)
		assert.False(t, strings.ContainsAny(r.stdout+r.stderr, controls), "%s: %q", command, r)
	}
	for _, command := range []string{"why 1", "nodes", "nodes --gpus", "report queue", "report efficiency", "report efficiency --job 1", "statement"} {
		r := c.try(strings.Fields(command)...)
		assert.Zero(t, r.status, "%s: %s", command, r.stderr)
		assert.False(t, strings.ContainsAny(r.stdout+r.stderr, controls), "%s: %q", command, r)
	}
	watch.awaitText(markupShown[:20])
	assert.False(t, strings.ContainsAny(watch.Text(), controls), "%q", watch.Text())
	assert.Equal(t, markup, c.job("1").Name, "JSON has it as it was given")
}

func TestMarkupShowsAsTextInTheConsole(t *testing.T) {
	t.Parallel()
	c := upOnTheWeb(t)
	b := c.browseAs("admin")
	submitMarkup(c)
	harmless := func(place string) {
		assert.False(t, evaluate[bool](b, `Boolean(document.getElementById("bad"))`), place)
		html := evaluate[string](b, "document.documentElement.outerHTML")
		assert.False(t, strings.ContainsAny(html, controls), "%s: %q", place, html)
	}
	b.shows("svg text", "<img")
	b.focus(`document.querySelector("svg[role=application]")`)
	b.keys(kb.ArrowRight)
	b.shows("[aria-live]", markupShown)
	harmless("grid")
	for _, page := range [][3]string{
		{"jobs", "tr", markupShown}, {"jobs/1", "h1", markupShown}, {"jobs/1", "pre", markupShown}, {"jobs/1", "dd", `\u202e=` + markupShown},
		{"jobs?view=all", "tr", markupShown}, {"jobs/2", "li", markupShown},
		{"nodes/n0", "main", "GPU-"}, {"usage?by=project", "tr", markupShown}, {"reports", "main", "vision"},
	} {
		b.visit(page[0])
		b.shows(page[1], page[2])
		harmless(page[0])
	}
}
