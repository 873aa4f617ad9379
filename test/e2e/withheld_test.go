package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/allotproject/allot/internal/gpu/gputest"
)

func TestWhyNamesAWithheldGPU(t *testing.T) {
	t.Parallel()
	c := startStubCluster(t, gputest.Current)
	c.agent()
	c.driver.Change("GPU-b", func(g *gputest.GPU) { g.RemapPending = true })
	c.awaitWithheld("GPU-b", "it needs a reset")
	assert.Regexp(t, "GPU-b of node real is withheld: .*it needs a reset", c.allot("why", c.submit("true", "--gpus", "4")))
}
