package occupancy

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
)

// A grid too large for blocks sums up its nodes in bands, its time in columns, and all but its largest teams as one.
const (
	maxBands = 8
	columns  = 120
	maxTeams = 12
)

type layerKey struct {
	band int
	team string
	use  api.Use
}

var stacking = []api.Use{api.UseGuaranteed, api.UseBorrowed, api.UseReserved, api.UsePlanned, api.UseMaintenance}

func (d *Draft) bands(rows map[string]int) (bands []api.Band) {
	each := (len(d.nodes) + maxBands - 1) / maxBands
	for nodes := range slices.Chunk(d.nodes, each) {
		band := api.Band{First: nodes[0].First, Last: nodes[len(nodes)-1].Last, Nodes: len(nodes)}
		for _, node := range nodes {
			for _, gpu := range node.Closed {
				band.Closed = append(band.Closed, band.GPUs+gpu)
			}
			band.GPUs += node.GPUs
		}
		bands = append(bands, band)
	}
	layers, named := map[layerKey][]float64{}, d.largestTeams()
	for _, t := range d.stretches {
		key := layerKey{band: rows[t.Node] / each, use: t.use()}
		if slices.Contains(named, t.Team) {
			key.team = t.Team
		}
		if layers[key] == nil {
			layers[key] = make([]float64, columns)
		}
		d.spread(t, layers[key])
	}
	for _, key := range slices.SortedFunc(maps.Keys(layers), func(a, b layerKey) int {
		return cmp.Or(slices.Index(stacking, a.use)-slices.Index(stacking, b.use), cmp.Compare(a.team, b.team))
	}) {
		for i, gpus := range layers[key] {
			layers[key][i] = math.Round(10*gpus) / 10
		}
		bands[key.band].Layers = append(bands[key.band].Layers, api.Layer{Team: key.team, Use: key.use, GPUs: layers[key]})
	}
	return bands
}

func (t *stretch) amount() float64 {
	if t.Guest {
		return 0
	}
	return float64(len(t.GPUs)) * cmp.Or(t.Part, event.Whole).GPUs()
}

func (d *Draft) largestTeams() []string {
	held := map[string]float64{}
	for _, t := range d.stretches {
		held[t.Team] += t.amount() * float64(min(t.To, d.to.UnixMilli())-max(t.From, d.from.UnixMilli()))
	}
	teams := slices.SortedFunc(maps.Keys(held), func(a, b string) int { return cmp.Or(cmp.Compare(held[b], held[a]), cmp.Compare(a, b)) })
	return teams[:min(len(teams), maxTeams)]
}

// spread adds a stretch to each column, by how much of that it covers.
func (d *Draft) spread(t stretch, gpus []float64) {
	column := func(at int64) float64 {
		return min(max(0, columns*float64(at-d.from.UnixMilli())/float64(d.to.Sub(d.from).Milliseconds())), columns)
	}
	from, to := column(t.From), column(t.To)
	for i := int(from); float64(i) < to; i++ {
		gpus[i] += t.amount() * (min(to, float64(i+1)) - max(from, float64(i)))
	}
}
