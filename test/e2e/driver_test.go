package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/services/agent/doctor"
	"github.com/allotproject/allot/services/agent/gpu/gputest"
)

func TestLostGPUTakesNoOtherWithIt(t *testing.T) {
	t.Parallel()
	c := startStubCluster(t, gputest.Current)
	c.agent()
	id := c.worker("job")
	lost := "GPU-a"
	if c.awaitFile("job.1") == lost {
		lost = "GPU-d"
	}
	c.driver.Change(lost, func(g *gputest.GPU) { g.Lost = true })
	c.awaitWithheld(lost, "fallen off the bus")
	for _, gpu := range c.node().GPUs {
		assert.Equal(t, gpu.UUID == lost, gpu.Cordoned != "", gpu.UUID)
	}
	c.write("done", "")
	assert.Equal(t, 1, asJSON[api.Job](c.shell, "wait", id).Attempt)
}

func TestEarly535DriverIsNotAskedForProcesses(t *testing.T) {
	t.Parallel()
	c := startStubCluster(t, gputest.Early535)
	pid, _ := startStranger(t)
	c.driver.Change("GPU-a", func(g *gputest.GPU) { g.Processes, g.UsedMiB = []int{pid, pid + 1}, 30<<10 })
	c.agent()
	assert.Contains(t, c.gpu("GPU-a").Cordoned, "a process that the driver does not name")
	finding := c.services.doctor()["driver"]
	assert.Equal(t, doctor.Warning, finding.Status)
	assert.Contains(t, finding.Detail, "535.54.03")
}

func TestPagesLeftInCoherentMemoryWithholdNothing(t *testing.T) {
	t.Parallel()
	c := startStubCluster(t, gputest.Current)
	c.driver.Change("GPU-a", func(g *gputest.GPU) { g.Coherent, g.UsedMiB = true, 30<<10 })
	c.agent()
	assert.Empty(t, c.gpu("GPU-a").Cordoned)
	pid, description := startStranger(t)
	c.driver.Change("GPU-a", occupy(pid))
	c.awaitWithheld("GPU-a", description)
}

func TestAgentOutlivesAProcessThatWakesWhileItIsRead(t *testing.T) {
	t.Parallel()
	c := startStubCluster(t, gputest.Current)
	pid, description := startStranger(t)
	c.driver.Change("GPU-a", func(g *gputest.GPU) {
		g.Processes, g.Uses = []int{pid, pid + 1}, map[int]gputest.Use{pid: {Utilization: 10}, pid + 1: {Utilization: 10, Late: true}}
	})
	c.agent()
	assert.Contains(t, c.gpu("GPU-a").Cordoned, description)
}
