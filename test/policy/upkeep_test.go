package policy

import (
	"fmt"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/lab/sim"
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/wire/op"
)

func (s *scenario) upkeep(command, input string) {
	var err error
	switch command {
	case "maintain":
		_, err = sim.Request(s.Cluster, cluster.Admin, op.Maintain, api.Maintenance{Schedule: new(parse[api.Window](s.t, input))})
	case "cancel-window":
		_, err = sim.Request(s.Cluster, cluster.Admin, op.Maintain, api.Maintenance{Cancel: parse[api.Window](s.t, input).ID})
	default:
		_, err = sim.Request(s.Cluster, cluster.Admin, op.Cordon, parse[api.Cordon](s.t, fmt.Sprintf("{action: %s, %s}", command, input)))
	}
	if err != nil {
		s.say("refused: %v", err)
	}
}

// upkeep closes or opens something, or schedules a window.
func (w *world) upkeep() {
	node := pick(w, w.State().Nodes...)
	if w.chance(0.5) {
		from := w.Now().Add(w.span(time.Second, 6*time.Hour))
		window := api.Window{Nodes: []string{node.Name, pick(w, w.State().Nodes...).Name}, From: from, Until: from.Add(w.span(time.Minute, 4*time.Hour))}
		_, err := sim.Request(w.Cluster, cluster.Admin, op.Maintain, api.Maintenance{Schedule: &window})
		require.NoError(w.t, err)
		return
	}
	request := api.Cordon{Action: pick(w, api.ActionCordon, api.ActionDrain), Node: node.Name, GPU: pick(w, "", "0", "1", "3")}
	_, err := sim.Request(w.Cluster, cluster.Admin, op.Cordon, request)
	require.NoError(w.t, err)
}

func (w *world) uncordonAll() {
	for _, node := range w.State().Nodes {
		for _, c := range node.Closures {
			if c.Window == 0 {
				_, err := sim.Request(w.Cluster, cluster.Admin, op.Cordon, api.Cordon{Action: api.ActionUncordon, Node: node.Name, GPU: c.GPU})
				require.NoError(w.t, err)
			}
		}
	}
}

// checkOpen wants nothing to start on what is closed, nor so near a window that it could not have its grace.
func (c *checker) checkOpen(node string, a api.Assignment) {
	s := c.cluster.State()
	for _, closure := range s.Nodes.Find(node).Closures {
		require.False(c.t, closure.GPU == "" || slices.Contains(a.GPUs, closure.GPU), "job %d started on %s in spite of %+v", a.Job, node, closure)
	}
	for _, w := range s.Windows {
		require.False(c.t, w.Covers(node) && w.From.Sub(c.cluster.Now()) < s.Job(a.Job).Grace.Std(), "job %d started on %s too near window %d", a.Job, node, w.ID)
	}
}

// checkCleared wants nothing to work on, once its drain is due or its window has begun. A replica may await its successor.
func (c *checker) checkCleared() {
	s := c.cluster.State()
	for _, node := range s.Nodes {
		for _, closure := range node.Closures {
			for _, hold := range node.Holds {
				due := !closure.DrainAt.IsZero() && !closure.DrainAt.After(c.cluster.Now()) && (closure.GPU == "" || slices.Contains(hold.GPUs, closure.GPU))
				require.False(c.t, due && s.Working(hold) != nil && (hold.Service == "" || closure.Window != 0), "job %d works on in spite of %+v", hold.Job, closure)
			}
		}
	}
}
