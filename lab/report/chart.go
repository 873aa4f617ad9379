package report

import (
	"fmt"
	"math"
	"strings"

	"github.com/allotproject/allot/lab/replay"
	"github.com/allotproject/allot/pkg/text/wording"
)

// The geometry of a chart, in SVG units.
const (
	chartWidth   = 520
	plotRight    = chartWidth - 22
	plotTop      = 10
	lineLeft     = 60
	lineBottom   = 220
	dotLeft      = 110
	dotRowHeight = 28
	longestLabel = 15
)

// chart is laid out and ready for the template, which escapes its text.
type chart struct {
	Title, Caption           string
	Left, Right, Top, Bottom float64
	Columns, Rows            []tick
	Lines                    []line
	Dots                     []dot
}

// ViewBox leaves room for the labels below the plot.
func (c chart) ViewBox() string { return fmt.Sprint("0 0 ", chartWidth, " ", c.Bottom+26) }

type tick struct {
	At    float64
	Label string
}

type line struct {
	Name   string // a policy's, or demandLine
	Points string
}

type dot struct {
	Policy replay.Policy
	X, Y   float64
	Tip    string
}

type point struct{ x, y float64 }

// axis runs from its first tick to its last, and draws what lies beyond them at its ends.
type axis struct {
	ticks       []tick
	logarithmic bool
	end         float64 // if it goes on after the last tick
}

func (a axis) place(value, from, to float64) float64 {
	low, high := a.ticks[0].At, max(a.end, a.ticks[len(a.ticks)-1].At)
	value = min(max(value, low), high)
	along := (value - low) / (high - low)
	if a.logarithmic {
		along = math.Log(value/low) / math.Log(high/low)
	}
	return tenths(from + along*(to-from))
}

func (a axis) placeTicks(from, to float64) (placed []tick) {
	for _, t := range a.ticks {
		placed = append(placed, tick{a.place(t.At, from, to), t.Label})
	}
	return placed
}

// lineChart draws a line for each policy.
func (r *Report) lineChart(title, caption string, x, y axis, points func(policy int) []point) chart {
	c := chart{Title: title, Caption: caption, Left: lineLeft, Right: plotRight, Top: plotTop, Bottom: lineBottom}
	c.Columns, c.Rows = x.placeTicks(c.Left, c.Right), y.placeTicks(c.Bottom, c.Top)
	for i, score := range r.Policies {
		c.draw(string(score.Policy), x, y, points(i))
	}
	return c
}

func (c *chart) draw(name string, x, y axis, points []point) {
	var path strings.Builder
	for _, p := range points {
		fmt.Fprintf(&path, "%v,%v ", x.place(p.x, c.Left, c.Right), y.place(p.y, c.Bottom, c.Top))
	}
	c.Lines = append(c.Lines, line{name, path.String()})
}

// group is a row of a dot chart, with its figures under each policy.
type group struct {
	name     string
	byPolicy []Figures
}

// dotChart draws the mean wait of each group under each policy.
func (r *Report) dotChart(title string, groups []group) chart {
	c := chart{
		Title: title, Caption: "Mean wait, on a logarithmic scale. Further left is better.",
		Left: dotLeft, Right: plotRight, Top: plotTop, Bottom: float64(plotTop + dotRowHeight*len(groups)),
	}
	x := waitAxis(r.longestWait())
	c.Columns = x.placeTicks(c.Left, c.Right)
	for row, g := range groups {
		y := c.Top + dotRowHeight*(float64(row)+0.5)
		c.Rows = append(c.Rows, tick{y, shorten(g.name)})
		for i, f := range g.byPolicy {
			if policy := r.Policies[i].Policy; f.Jobs > 0 {
				apart := 5 * (float64(i) - float64(len(g.byPolicy)-1)/2) // so that equal waits do not hide each other
				tip := fmt.Sprintf("%s under %s: %s, over %s", g.name, policy, seconds(f.MeanWaitS, f.Jobs), wording.Count(f.Jobs, "job"))
				c.Dots = append(c.Dots, dot{policy, x.place(float64(f.MeanWaitS), c.Left, c.Right), y + apart, tip})
			}
		}
	}
	return c
}

func shorten(label string) string {
	if runes := []rune(label); len(runes) > longestLabel {
		return string(runes[:longestLabel-1]) + "…"
	}
	return label
}
