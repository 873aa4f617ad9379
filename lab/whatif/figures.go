package whatif

import (
	"maps"
	"math"
	"slices"

	"github.com/allotproject/allot/lab/trace"
)

// Column is the figures of one outcome.
type Column struct {
	Name    string `json:"name"`
	Changes string `json:"changes,omitempty"`
	Nodes   int    `json:"nodes"`
	// GPUs is, of what really happened, the mean that were usable.
	GPUs    float64      `json:"gpus"`
	Waits   Waits        `json:"waits"`
	Classes []ClassWaits `json:"classes"`
	// Output is priority × GPU-hours, of the jobs' work that was done within the period and kept.
	Output          float64 `json:"output"`
	ServiceGPUHours float64 `json:"service_gpu_hours"`
	Utilization     float64 `json:"utilization"`
	// Cost is that of owning the GPUs for the period, if each has a price. What really happened has none.
	Cost    *Cost           `json:"cost,omitempty"`
	LeftOut trace.Omissions `json:"left_out"`
}

// Waits sums up those of some jobs, in seconds.
type Waits struct {
	Jobs  int     `json:"jobs"`
	MeanS float64 `json:"mean_s"`
	P50S  float64 `json:"p50_s"`
	P95S  float64 `json:"p95_s"`
}

// ClassWaits are those of one class.
type ClassWaits struct {
	Class
	Waits
}

// measure takes the GPUs apart from the world's, since in fact nodes come and go.
func measure(name string, w World, gpus float64, o Outcome) Column {
	c := Column{
		Name: name, Nodes: len(w.Nodes), GPUs: rounded(gpus, 1), Waits: summarize(o.Waits),
		Classes: []ClassWaits{}, LeftOut: append(trace.Omissions{}, o.LeftOut...),
	}
	byClass := map[Class][]Wait{}
	for _, wait := range o.Waits {
		byClass[wait.Class] = append(byClass[wait.Class], wait)
	}
	for _, class := range slices.SortedFunc(maps.Keys(byClass), Class.compare) {
		c.Classes = append(c.Classes, ClassWaits{class, summarize(byClass[class])})
	}
	for _, h := range o.Holds {
		c.Output += h.Yield * h.Worked.within(w.Period).Length().Hours()
	}
	held, served := o.gpuHours(w.Period)
	c.Output, c.ServiceGPUHours = rounded(c.Output, 4), rounded(served, 4)
	if gpus > 0 {
		c.Utilization = rounded(held/gpus/w.Length().Hours(), 4)
	}
	return c
}

func summarize(waits []Wait) Waits {
	sorted, mean := sortedSeconds(waits), 0.0
	for _, seconds := range sorted {
		mean += seconds / float64(len(sorted))
	}
	return Waits{Jobs: len(sorted), MeanS: rounded(mean, 3), P50S: percentile(sorted, 50), P95S: percentile(sorted, 95)}
}

func sortedSeconds(waits []Wait) []float64 {
	seconds := make([]float64, len(waits))
	for i, wait := range waits {
		seconds[i] = rounded(wait.Seconds(), 3)
	}
	slices.Sort(seconds)
	return seconds
}

// percentile is the least value that so many percent do not exceed, and 0 of none.
func percentile(sorted []float64, percent float64) float64 {
	if len(sorted) == 0 {
		return 0
	}
	return sorted[max(1, int(math.Ceil(percent*float64(len(sorted))/100-1e-9)))-1]
}

func rounded(value float64, decimals int) float64 {
	return math.Round(value*math.Pow10(decimals)) / math.Pow10(decimals)
}
