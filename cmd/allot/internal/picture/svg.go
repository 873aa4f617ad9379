package picture

import (
	"fmt"
	"html"
	"strings"
)

// Panel is a grid with its headings.
type Panel struct {
	*Grid
	Title, Caption string
}

// Measures of the drawing, in pixels.
const (
	panelWidth = 336.0
	gutter     = 44.0
	top        = 56.0
	bottom     = 56.0
	fontSize   = 11.0
	idleFill   = "#eef0f3"
)

// SVG draws one or more grids of the same scenario side by side.
func SVG(panels []Panel) []byte {
	gpus := float64(len(panels[0].gpus))
	c := canvas{rowHeight: min(18, max(288/gpus, min(8, 640/gpus)))}
	width, height := float64(len(panels))*(gutter+panelWidth)+20, top+gpus*c.rowHeight+bottom
	c.printf(`<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%.0f" viewBox="0 0 %[1].0f %[2].0f" `+
		`font-family="system-ui, sans-serif" font-size="%[3]g" fill="#30363d">`, width, height, fontSize)
	c.printf(`<rect width="100%%" height="100%%" fill="#fff"/>`)
	for i, panel := range panels {
		c.printf(`<g transform="translate(%g %g)">`, gutter+float64(i)*(gutter+panelWidth), top)
		c.panel(panel)
		c.printf(`</g>`)
	}
	c.legend(height - 22)
	c.printf(`</svg>`)
	return []byte(c.String())
}

type canvas struct {
	strings.Builder
	rowHeight float64
}

func (c *canvas) printf(format string, args ...any) { fmt.Fprintf(c, format+"\n", args...) }

func (c *canvas) text(x, y float64, attributes, text string) {
	c.printf(`<text x="%.1f" y="%.1f" %s>%s</text>`, x, y, attributes, html.EscapeString(text))
}

func (c *canvas) panel(p Panel) {
	height, stepWidth := float64(len(p.gpus))*c.rowHeight, panelWidth/float64(p.steps)
	c.text(0, -30, `font-size="16" font-weight="600"`, p.Title)
	c.text(0, -11, `font-size="12"`, p.Caption)
	c.printf(`<rect width="%g" height="%.1f" fill="%s"/>`, panelWidth, height, idleFill)
	c.printf(`<g stroke="#fff" stroke-width="%.2f">`, min(1, c.rowHeight/8))
	for _, b := range p.blocks() {
		c.block(b, stepWidth)
	}
	c.printf(`</g>`)
	for t := 0; t <= p.steps; t += p.tickEvery(5) {
		c.text(float64(t)*stepWidth, height+15, `text-anchor="middle"`, p.timeAt(t))
	}
	lastLabel := -100.0
	for row, each := range p.gpus {
		if y := float64(row) * c.rowHeight; each.index == 0 && y-lastLabel >= 3*fontSize {
			c.text(-6, y+fontSize, `text-anchor="end"`, each.node)
			lastLabel = y
		}
	}
}

func (c *canvas) block(b block, stepWidth float64) {
	x, y := float64(b.start)*stepWidth, float64(b.row)*c.rowHeight
	width, height := float64(b.end-b.start)*stepWidth, float64(b.rows)*c.rowHeight
	c.printf(`<rect x="%.2f" y="%.2f" width="%.2f" height="%.2f" fill="%s"><title>%s</title></rect>`,
		x, y, width, height, b.colour.fill, html.EscapeString(b.name))
	if height >= fontSize+2 && width >= float64(len(b.name))*fontSize*0.55+6 {
		c.text(x+width/2, y+height/2+3.5, `text-anchor="middle" font-size="10" stroke="none" fill="`+b.colour.ink+`"`, b.name)
	}
}

func (c *canvas) legend(y float64) {
	x := gutter
	entry := func(label string, colours ...colour) {
		for _, each := range colours {
			c.printf(`<rect x="%.1f" y="%.1f" width="12" height="12" fill="%s"/>`, x, y, each.fill)
			x += 12
		}
		c.text(x+5, y+10, "", label)
		x += float64(len(label))*fontSize*0.55 + 18
	}
	entry("services", serviceColours[0])
	entry("jobs, by rising priority", jobColours...)
	entry("idle", colour{fill: idleFill})
}

// block is a run that neighbouring GPUs share.
type block struct {
	run
	row, rows int
}

func (g *Grid) blocks() []block {
	var blocks []block
	last := map[run]int{}
	for row, each := range g.gpus {
		for _, r := range runsOf(each.holders) {
			if at, seen := last[r]; seen && blocks[at].row+blocks[at].rows == row {
				blocks[at].rows++
			} else if r.holder != nil {
				last[r], blocks = len(blocks), append(blocks, block{r, row, 1})
			}
		}
	}
	return blocks
}
