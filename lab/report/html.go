package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"sort"

	"github.com/allotproject/allot/lab/replay"
)

// plotSteps is the number of points on a line.
const plotSteps = 160

var (
	//go:embed report.html
	pageSource string
	page       = template.Must(template.New("report").Parse(pageSource))
)

// WriteHTML writes a page that needs no other file.
func (r *Report) WriteHTML(w io.Writer) error {
	columns := r.charts()
	for i := range r.Policies[0].Services {
		columns[i%2] = slices.Insert(columns[i%2], i/2, r.serviceChart(i))
	}
	return page.Execute(w, struct {
		*Report
		Columns [2][]chart
	}{r, columns})
}

// charts fills two columns to about the same height.
func (r *Report) charts() [2][]chart {
	held, queued := r.timeCharts()
	waits, bySize, byTeam := r.waitChart(), r.dotChart("Wait by size of job", r.sizeGroups()), r.dotChart("Wait by team", r.teamGroups())
	if byTeam.Bottom < waits.Bottom {
		return [2][]chart{{held, waits}, {queued, byTeam, bySize}}
	}
	return [2][]chart{{held, waits, bySize}, {queued, byTeam}}
}

func (r *Report) timeCharts() (held, queued chart) {
	window, longestQueue := r.window(), 0.0
	timelines := make([]timeline, len(r.outcomes))
	for i, outcome := range r.outcomes {
		timelines[i] = overTime(outcome.Jobs, window, plotSteps)
		longestQueue = max(longestQueue, slices.Max(timelines[i].queued))
	}
	points := func(values []float64, unit float64) (points []point) {
		for step, value := range values {
			points = append(points, point{window.Seconds() * (float64(step) + 0.5) / plotSteps, value / unit})
		}
		return points
	}
	held = r.lineChart("GPUs allocated", "The share of the cluster that jobs hold, by time since the first submission.",
		timeAxis(window), percentAxis, func(policy int) []point { return points(timelines[policy].held, float64(r.GPUs)) })
	queued = r.lineChart("The queue", "GPUs that waiting jobs ask for, on a logarithmic scale.",
		timeAxis(window), countAxis(longestQueue), func(policy int) []point { return points(timelines[policy].queued, 1) })
	return held, queued
}

func (r *Report) waitChart() chart {
	return r.lineChart("How long jobs wait", "The share of jobs that wait at least this long. Lower is better.",
		waitAxis(r.longestWait()), tailAxis(r.Jobs), func(policy int) []point { return tail(sortedWaits(r.outcomes[policy].Jobs)) })
}

// tail is the share of the waits that are at least each length, from a second to the longest.
func tail(waits []float64) (points []point) {
	if len(waits) == 0 {
		return nil
	}
	longest := max(1, waits[len(waits)-1])
	for step := range plotSteps + 1 {
		wait := math.Pow(longest, float64(step)/plotSteps)
		points = append(points, point{wait, 1 - float64(sort.SearchFloat64s(waits, wait))/float64(len(waits))})
	}
	return append(points, point{longest, 0})
}

func (r *Report) longestWait() (longest float64) {
	for _, score := range r.Policies {
		longest = max(longest, float64(score.MaxWaitS))
	}
	return longest
}

func (r *Report) teamGroups() (groups []group) {
	for i, team := range r.Policies[0].Teams {
		g := group{name: team.Team}
		for _, score := range r.Policies {
			g.byPolicy = append(g.byPolicy, score.Teams[i].Figures)
		}
		groups = append(groups, g)
	}
	return groups
}

func (r *Report) sizeGroups() (groups []group) {
	for _, size := range []struct {
		name        string
		least, most int
	}{{"1 GPU", 1, 1}, {"2–4", 2, 4}, {"5–8", 5, 8}, {fmt.Sprint("9–", gangGPUs-1), 9, gangGPUs - 1}, {fmt.Sprint(gangGPUs, "+"), gangGPUs, math.MaxInt}} {
		g := group{name: size.name}
		for _, outcome := range r.outcomes {
			otherSize := func(job replay.Job) bool { return job.GPUs < size.least || job.GPUs > size.most }
			g.byPolicy = append(g.byPolicy, measure(slices.DeleteFunc(slices.Clone(outcome.Jobs), otherSize)))
		}
		groups = append(groups, g)
	}
	return groups
}
