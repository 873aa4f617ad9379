package report

import (
	"fmt"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/text/wording"
)

const day = 24 * time.Hour

var percentAxis = axis{ticks: []tick{{0, "0%"}, {0.25, "25%"}, {0.5, "50%"}, {0.75, "75%"}, {1, "100%"}}}

// timeAxis has at most eight round steps, in seconds.
func timeAxis(window time.Duration) axis {
	var step time.Duration
	for _, step = range []time.Duration{
		time.Second, 10 * time.Second, time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour,
		day, 2 * day, 5 * day, 10 * day, 30 * day, 100 * day, 1000 * day,
	} {
		if window <= 8*step {
			break
		}
	}
	a := axis{ticks: []tick{{0, "0"}}, end: window.Seconds()}
	for at := step; at <= window; at += step {
		a.ticks = append(a.ticks, tick{at.Seconds(), api.Duration(at).String()})
	}
	return a
}

// waitAxis reaches the longest wait, in seconds.
func waitAxis(longest float64) axis {
	a := axis{ticks: []tick{{1, "≤1s"}}, logarithmic: true, end: longest}
	for _, at := range []time.Duration{10 * time.Second, time.Minute, 10 * time.Minute, time.Hour, 6 * time.Hour, day, 7 * day, 30 * day} {
		if a.ticks = append(a.ticks, tick{at.Seconds(), api.Duration(at).String()}); at.Seconds() >= longest {
			break
		}
	}
	return a
}

// countAxis has powers of ten up to most.
func countAxis(most float64) axis {
	a := axis{ticks: []tick{{1, "≤1"}, {10, "10"}}, logarithmic: true}
	for n := 100; float64(n/10) < most; n *= 10 {
		a.ticks = append(a.ticks, tick{float64(n), wording.Grouped("%d", n)})
	}
	return a
}

// tailAxis has shares small enough to show one of so many jobs.
func tailAxis(jobs int) axis {
	a := axis{ticks: []tick{{0.1, "10%"}, {1, "100%"}}, logarithmic: true}
	for n := 100.0; n/10 < float64(jobs); n *= 10 {
		a.ticks = append([]tick{{1 / n, fmt.Sprint(100/n, "%")}}, a.ticks...)
	}
	return a
}

// linearAxis has at most six round steps, from zero to at least most.
func linearAxis(most float64) axis {
	step := 1.0
	for i := 0; 6*step < most; i++ {
		step *= []float64{2, 2.5, 2}[i%3]
	}
	a := axis{ticks: []tick{{0, "0"}}}
	for at := step; at-step < max(1, most); at += step {
		a.ticks = append(a.ticks, tick{at, wording.Grouped("%.0f", at)})
	}
	return a
}
