package policy

import (
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/lab/sim"
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/services/agent/gpu"
)

// sourceLine is a dataset, new or changed.
type sourceLine struct {
	Name      string       `json:"name"`
	Size      api.Size     `json:"size"`
	Takes     api.Duration `json:"takes"`
	Missing   bool         `json:"missing"`
	MissingOn []string     `json:"missing_on"`
}

func (s *scenario) describeSources(input string) {
	for text := range strings.Lines(input) {
		line := parse[sourceLine](s.t, "{"+text+"}")
		s.SetSource(line.Name, sim.Source{Bytes: int64(line.Size) << 20, Takes: line.Takes.Std(), Missing: line.Missing, MissingOn: line.MissingOn})
	}
}

// nodeLine is a node whose cache is not the usual one, of 1T and with a fetch command.
type nodeLine struct {
	cluster.Node
	Cache event.Cache `json:"cache"`
}

func (s *scenario) addNode(line nodeLine) {
	s.Register(line.Name, event.Inventory{Devices: gpu.MakeUp(line.Name, line.Node).Devices(), Cache: line.Cache})
}

func (s *scenario) transcribeData(e event.Event) {
	switch e := e.(type) {
	case *event.DataOrdered:
		for _, order := range e.Orders {
			if !s.ordered[order.ID] {
				s.ordered[order.ID] = true
				s.say("%s stages %s", e.Node, order.Origin)
			}
		}
	case *event.DataCached:
		s.say("%s has %s", e.Node, e.Origin)
	case *event.DataEvicted:
		s.say("%s drops %s: %s", e.Node, e.Origin, e.Reason)
	case *event.DataFailed:
		s.say("%s cannot stage %s: %s", e.Node, e.Origin, e.Reason)
	}
}

func (c *checker) checkWarm(job *state.Job, node string) {
	for _, need := range job.DataNeeds() {
		require.NotNil(c.t, c.cluster.State().Nodes.Find(node).Data.Reading(need), "job %d starts on %s without %s", job.ID, node, need.Origin)
	}
}

func (c *checker) checkReaders() {
	s, readers := c.cluster.State(), map[string]map[string]bool{}
	for _, node := range s.Nodes {
		for _, order := range node.Data.Orders {
			from, _ := s.Config.Data.SourceOf(order.Source)
			if readers[from.Prefix] == nil {
				readers[from.Prefix] = map[string]bool{}
			}
			readers[from.Prefix][node.Name] = true
			require.LessOrEqual(c.t, len(readers[from.Prefix]), from.Readers, "%s has too many readers", from.Prefix)
		}
	}
}

// prepareData gives the world more data than its caches hold, some of which one node cannot read.
func (w *world) prepareData() {
	for _, name := range datasets {
		w.changeSource(name)
	}
}

var datasets = []string{"/a/0", "/a/1", "/a/2", "/b/0", "/b/1", "s3://c/0"}

func (w *world) changeSource(name string) {
	w.SetSource(name, sim.Source{Bytes: pick[int64](w, 1, 100, 300, 500) << 30, Takes: w.span(time.Second, 2*time.Hour), MissingOn: pick(w, nil, nil, nil, []string{"b0"})})
}

func (w *world) mendSources() {
	for _, name := range datasets {
		w.SetSource(name, sim.Source{Bytes: 400 << 30, Takes: time.Hour})
	}
}

func (w *world) someData() (data []api.Dataset) {
	if !w.stages {
		return nil
	}
	if w.chance(0.1) {
		w.changeSource(pick(w, datasets...))
	}
	for _, name := range []string{"x", "y"}[:w.IntN(3)] {
		data = append(data, api.Dataset{Name: name, Source: pick(w, datasets...)})
	}
	return data
}
