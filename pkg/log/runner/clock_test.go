package runner

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func TestClockFollowsDriftButNoJump(t *testing.T) {
	var c Clock
	c.Start(0, noon, noon, time.Time{})
	assert.Equal(t, noon.Add(61*time.Second), c.Read(time.Minute, noon.Add(61*time.Second)))
	assert.Equal(t, noon.Add(121*time.Second), c.Read(2*time.Minute, noon.Add(24*time.Hour)))
	assert.Equal(t, noon.Add(181*time.Second), c.Read(3*time.Minute, noon.Add(-24*time.Hour)))
	assert.Equal(t, noon.Add(4*time.Minute), c.Read(4*time.Minute, noon.Add(4*time.Minute)))
}

func TestClockBelievesAServerThatInsists(t *testing.T) {
	var c Clock
	c.Start(0, noon, noon, time.Time{})
	ahead := func(stopwatch time.Duration) time.Time { return noon.Add(time.Hour + stopwatch) }
	assert.Equal(t, time.Hour, c.Compare(0, ahead(0)))
	assert.Zero(t, c.Compare(time.Minute, noon.Add(time.Minute)))
	assert.Equal(t, time.Hour, c.Compare(clockPatience, ahead(clockPatience)), "it has not insisted throughout")
	assert.Zero(t, c.Compare(2*clockPatience, ahead(2*clockPatience)))
	assert.Equal(t, ahead(2*clockPatience), c.Read(2*clockPatience, noon))
}

func TestClockStartsRightIfOneOfTwoIsWrong(t *testing.T) {
	for _, wrong := range []time.Time{noon.Add(time.Hour), noon.Add(-time.Hour)} {
		var c Clock
		c.Start(0, wrong, noon, noon.Add(-time.Minute))
		assert.Equal(t, noon, c.Read(0, wrong))
		c.Start(0, noon, wrong, noon.Add(-time.Minute))
		assert.Equal(t, noon, c.Read(0, noon))
	}
}
