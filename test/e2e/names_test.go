package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOthersSeeNoMoreOfACommandThanItsProgram(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	c := webCluster{s, s.up("--simulate-gpus", "1x4").httpURL()}
	admin := c.webClient("admin")
	for _, command := range []string{`["TOKEN=classified", "python"]`, `["TOKEN=classified python train.py"]`} {
		assert.NotContains(t, admin.refused(http.StatusBadRequest, "POST /jobs", `{"command": `+command+`}`).Message, "classified")
	}
	assert.Equal(t, "classified", c.output(c.allot("submit", "--", "TOKEN=classified", "printenv", "TOKEN")))
	assert.NotContains(t, c.allot("log", "show", "--json"), "classified")
	assert.Equal(t, "printenv", c.job("1").Name)

	ada, _ := c.issue("ada")
	for _, word := range []string{"python train.py --key=a/classified", "https://ada:classified@host"} {
		id := c.allot("submit", "--", word)
		assert.Equal(t, 127, c.try("wait", id).status)
		assert.Equal(t, "program", ada.job(id).Name)
		assert.NotContains(t, ada.allot("status", id, "--json")+ada.allot("why", id), "classified")
	}
}

func TestConsoleKeepsACommandsVariablesOutOfSight(t *testing.T) {
	t.Parallel()
	c := upOnTheWeb(t)
	b := c.browseAs("bob")
	b.press("Submit a job")
	b.fill("command", `TOKEN=a/classified CUDA_VISIBLE_DEVICES='none of'" them" /usr/bin/printenv TOKEN CUDA_VISIBLE_DEVICES; echo "$TOKEN."`)
	b.press("Submit")
	b.shows("main", "is submitted")
	assert.Equal(t, "a/classified\nnone of them\n.", c.output("1"))
	assert.Equal(t, "printenv", c.job("1").Name)
	assert.NotContains(t, c.allot("log", "show", "--json"), "classified")
}
