package forecastcmd

import (
	"bytes"
	"fmt"
)

const (
	demandColour = "#d9730d"
	readyColour  = "#f5c48f"
	shortColour  = "#b3122e"
	savedColour  = "#dce9f7"
)

// The plot's place in the picture. Its width has a whole number of pixels for each ten minutes of a week.
const (
	plotLeft, plotTop     = 48, 64
	plotWidth, plotHeight = 1008, 280
)

func (b *backtest) svg() []byte {
	c, out := b.chart(plotWidth), &bytes.Buffer{}
	text := func(x, y float64, attributes, content string) {
		fmt.Fprintf(out, "<text x=\"%.0f\" y=\"%.0f\" %s>%s</text>\n", x, y, attributes, content)
	}
	fmt.Fprintf(out, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="13">`+"\n",
		plotLeft+plotWidth+24, plotTop+plotHeight+32)
	fmt.Fprintln(out, `<rect width="100%" height="100%" fill="white"/>`)
	text(plotLeft, 24, `font-weight="bold"`, b.headline())
	// Each layer covers the lower part of the one before.
	for i, layer := range []struct {
		name, colour string
		gpus         func(column) float64
	}{
		{"GPUs saved", savedColour, func(c column) float64 { return float64(b.PeakGPUs * min(1, c.samples)) }},
		{"unserved", shortColour, func(c column) float64 { return c.demand }},
		{"forecast with margin", readyColour, func(c column) float64 { return c.ready }},
		{"demand served", demandColour, func(c column) float64 { return c.demand - c.unserved }},
	} {
		fmt.Fprintf(out, "<path fill=%q d=\"%sM%d 38h12v12h-12z\"/>\n", layer.colour, c.area(layer.gpus), plotLeft+170*i)
		text(float64(plotLeft+170*i+18), 49, "", layer.name)
	}
	for gpus := 0; gpus <= c.top; gpus += (c.top + 5) / 6 {
		text(plotLeft-6, c.y(float64(gpus))+4, `text-anchor="end"`, fmt.Sprint(gpus))
	}
	for _, tick := range c.ticks() {
		text(plotLeft+tick.at*plotWidth, plotTop+plotHeight+18, "", tick.label)
	}
	fmt.Fprintln(out, "</svg>")
	return out.Bytes()
}

func (b *backtest) headline() string {
	when, score := "Over the whole file", b.All
	if b.AfterFirstWeek != nil {
		when, score = "After the first week", *b.AfterFirstWeek
	}
	return fmt.Sprintf("%s: %.0f%% of the GPU-hours of reserving %d GPUs, with %.2f%% of demand unserved",
		when, 100*score.OfPeak, b.PeakGPUs, 100*score.Unserved)
}

func (c chart) y(gpus float64) float64 { return plotTop + plotHeight*(1-gpus/float64(c.top)) }

// area is a path around all that lies under a value.
func (c chart) area(gpus func(column) float64) []byte {
	path, last := fmt.Appendf(nil, "M%d %.0f", plotLeft, c.y(0)), 0.0
	for i, column := range c.columns {
		if value := gpus(column); value != last {
			path, last = fmt.Appendf(path, "H%dV%.1f", plotLeft+i, c.y(value)), value
		}
	}
	return fmt.Appendf(path, "H%dV%.0fz", plotLeft+plotWidth, c.y(0))
}
