package report

import (
	"fmt"
	"time"

	"github.com/allotproject/allot/pkg/api"
)

// A service's chart shows only the end of the trace, since over weeks single days could not be told apart.
const (
	servingSpan  = 4 * day
	servingSteps = 576
)

// demandLine stands beside the policies in a chart.
const demandLine = "demand"

// serviceChart draws one service's demand against the replicas that each policy had ready.
func (r *Report) serviceChart(service int) chart {
	window := r.window()
	span := min(window, servingSpan)
	served := r.outcomes[0].Services[service]
	demand := sampled(stretches(served, window), span, func(s stretch) float64 { return s.demand })
	ready, highest := make([][]point, len(r.outcomes)), highestOf(demand)
	for i, outcome := range r.outcomes {
		ready[i] = sampled(stretches(outcome.Services[service], window), span, func(s stretch) float64 { return float64(s.ready) })
		highest = max(highest, highestOf(ready[i]))
	}
	x, y := timeAxis(span), linearAxis(highest)
	caption := fmt.Sprintf("Replicas ready and needed, over the last %s of the trace.", api.Duration(span.Round(time.Minute)))
	c := r.lineChart("Service "+served.Name, caption, x, y, func(policy int) []point { return ready[policy] })
	c.draw(demandLine, x, y, demand)
	return c
}

// sampled reads a figure at even steps over the last span of the stretches.
func sampled(all []stretch, span time.Duration, figure func(stretch) float64) (points []point) {
	from := all[len(all)-1].until - span
	for step := range time.Duration(servingSteps) {
		at := span / servingSteps * step
		for all[0].until <= from+at {
			all = all[1:]
		}
		points = append(points, point{at.Seconds(), figure(all[0])})
	}
	return points
}

func highestOf(points []point) (highest float64) {
	for _, p := range points {
		highest = max(highest, p.y)
	}
	return highest
}
