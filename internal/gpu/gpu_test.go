package gpu

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/allotproject/allot/pkg/api"
)

func TestCliquesFollowNVLinkAndThenNUMA(t *testing.T) {
	cards := Simulate("n0", 7, SimulatedModel)
	for i, numa := range []int{0, 0, 0, 1, 1, 1, 0} {
		cards[i].NUMA = numa
	}
	links := map[[2]int]bool{{0, 5}: true, {2, 5}: true} // 0 reaches 2 only by way of 5
	findCliques(cards, func(a, b Card) bool { return links[[2]int{min(a.Index, b.Index), max(a.Index, b.Index)}] })

	var cliques []int
	for _, card := range cards {
		cliques = append(cliques, card.Clique)
	}
	assert.Equal(t, []int{0, 1, 0, 2, 2, 0, 1}, cliques)
}

func TestTallyNeverCountsTheUnknownAsIdle(t *testing.T) {
	notebook := []Process{{ID: 7, Name: "python", Owner: "nlp"}}
	using := func(percent int) api.GPUUsage { return api.GPUUsage{Utilization: &percent} }
	var tally Tally
	for _, r := range []Reading{
		{GPUUsage: using(0)},
		{GPUUsage: using(0), Processes: notebook},
		{GPUUsage: using(5), Processes: notebook},
		{Processes: notebook},
		{GPUUsage: using(4), Processes: notebook},
		{GPUUsage: using(0), Processes: notebook},
	} {
		tally.Add(r, time.Hour, nil)
	}
	assert.Equal(t, Tally{
		Activity: Held, For: 2 * time.Hour, Occupant: "process 7 (python, of nlp)",
		Spent: map[Activity]time.Duration{Vacant: time.Hour, Held: 3 * time.Hour, Busy: time.Hour, Unmeasured: time.Hour},
	}, tally)
}
