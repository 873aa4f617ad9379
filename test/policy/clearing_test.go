package policy

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/lab/sim"
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/model/event"
)

func TestAGangWithMoreVictimsThanOneDecisionHoldsStarts(t *testing.T) {
	const gpus = 560
	c, err := sim.New(cluster.Config{
		Nodes: []cluster.Node{{Name: "n", Count: new(gpus / 8), GPUs: 8}},
		Teams: []cluster.Team{{Name: "borrower"}, {Name: "owner", Quota: cluster.Quota{Guaranteed: gpus}}},
	}, epoch)
	require.NoError(t, err)
	for range gpus {
		_, err := c.Submit(cluster.Admin, api.JobSpec{Team: "borrower"}, sim.Program{Work: time.Hour})
		require.NoError(t, err)
	}
	require.NoError(t, c.Settle())

	displaced := 0
	c.OnEvent = func(e event.Event) {
		if _, ok := e.(*event.AttemptDisplaced); ok {
			displaced++
			require.LessOrEqual(t, displaced, gpus)
		}
	}
	gang, err := c.Submit(cluster.Admin, api.JobSpec{Team: "owner", GPUs: new(float64(gpus))}, sim.Program{Work: time.Hour})
	require.NoError(t, err)
	require.NoError(t, c.Settle())
	require.NotNil(t, c.State().Running.Find(gang))
}
