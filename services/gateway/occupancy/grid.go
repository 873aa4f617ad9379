package occupancy

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
)

// A grid has blocks up to these bounds, which keep it readable and within one message. Beyond them it has layers.
const (
	maxBlockGPUs = 256
	maxBlocks    = 2000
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
