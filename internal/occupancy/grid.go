package occupancy

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/pkg/api"
)

// A grid has blocks up to these bounds, which keep it readable and within one message. Beyond them it has layers.
const (
	maxBlockGPUs = 256
	maxBlocks    = 2000

	maxBands = 8
	columns  = 120
	maxTeams = 12
)

// Grid finishes the draft.
func (d *Draft) Grid() api.Grid {
	rows, gpus := map[string]int{}, 0
	for i, node := range d.nodes {
		rows[node.First], gpus = i, gpus+node.GPUs
	}
	d.plan(rows)
	d.stretches = slices.DeleteFunc(d.stretches, func(t stretch) bool {
		_, shown := rows[t.Node]
		return !shown || t.To <= max(t.From, d.from.UnixMilli()) || t.From >= d.to.UnixMilli()
	})
	grid := api.Grid{From: d.from, Now: d.now, To: d.to, Bands: append([]api.Band{}, d.nodes...)}
	if gpus <= maxBlockGPUs && len(d.stretches) <= maxBlocks {
		if grid.Blocks = d.blocks(rows); len(grid.Blocks) <= maxBlocks {
			return grid
		}
	}
	grid.Bands, grid.Blocks, grid.Columns = d.bands(rows), nil, columns
	return grid
}

func (t *stretch) use() api.Use { return cmp.Or(t.Use, api.UseGuaranteed) }

// blocks has one for each run of neighbouring GPUs.
func (d *Draft) blocks(rows map[string]int) (blocks []api.Block) {
	for _, t := range d.stretches {
		for i, gpu := range t.GPUs {
			if i > 0 && gpu == t.GPUs[i-1]+1 {
				blocks[len(blocks)-1].GPUs++
				continue
			}
			blocks = append(blocks, api.Block{
				Band: rows[t.Node], GPU: float64(gpu) + t.Offset.GPUs(), GPUs: cmp.Or(t.Part, event.Whole).GPUs(),
				From: time.UnixMilli(t.From).UTC(), To: time.UnixMilli(t.To).UTC(), Use: t.use(), Job: t.Job, Name: fmt.Sprintf("%.40s", t.Name), Team: t.Team,
			})
		}
	}
	return blocks
}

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
