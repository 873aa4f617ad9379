package interference

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
)

func counters(utilization int) api.Counters {
	return api.Counters{Utilization: utilization, Memory: 4096}
}

func speed(m *Model, a, b api.Counters) int {
	speed, _ := m.Speed(a, b)
	return speed
}

func TestFirstGuess(t *testing.T) {
	var m Model
	require.Equal(t, Full, speed(&m, counters(100), counters(0)))
	require.Equal(t, Full/2, speed(&m, counters(100), counters(100)))
	streaming := api.Counters{Utilization: 10, MemoryUtilization: 100}
	require.Equal(t, Full/2, speed(&m, streaming, streaming))
}

func TestABullyIsKnownToStrangers(t *testing.T) {
	var m Model
	bully, gentle, stranger := counters(40), counters(44), counters(20)
	for _, utilization := range []int{10, 30, 50, 60} {
		victim := counters(utilization)
		m.Learn(victim, gentle, guess(victim, gentle))
		m.Learn(victim, bully, guess(victim, bully)-400)
	}
	require.Less(t, speed(&m, stranger, bully), 700)
	require.Greater(t, speed(&m, stranger, gentle), 700)
}

func TestBadNewsCountsAtOnce(t *testing.T) {
	var m Model
	a, b := counters(30), counters(50)
	m.Learn(a, b, 900)
	before := m.Clone()
	m.Learn(a, b, 600)
	require.Equal(t, 600, speed(&m, a, b))
	m.Learn(a, b, 900)
	require.Equal(t, 750, speed(&m, a, b))
	require.Equal(t, 900, speed(&before, a, b))
}
