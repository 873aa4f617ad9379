package forensics

import (
	"fmt"
	"math"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
)

// A metric has stopped improving once it has gained less than minGain of itself in flatSpans of its job's
// measurements, and those are a quarter of them all.
const (
	minGain   = 0.001
	flatSpans = 4
)

// plateau follows a job's metric, as the first node to report one gives it.
type plateau struct {
	Node string
	event.Metric
	Spans, Flat int
	// FlatMS is the running time since it last improved, and CountedMS the part of that in earlier attempts.
	FlatMS, CountedMS int64
}

func (p *plateau) add(e *event.AttemptMeasured) {
	if p.Node != "" && p.Node != e.Node || p.Spans == 0 && e.Metric.Reports == 0 {
		return
	}
	p.Node, p.FlatMS = e.Node, p.FlatMS+max(0, e.To.Sub(e.From).Milliseconds())
	if e.Metric.Reports == 0 {
		return
	}
	if e.Metric.Name != p.Name || e.Metric.Rising != p.Rising { // it has gone on to something else
		*p = plateau{Node: e.Node}
	}
	gain := p.Best - e.Metric.Best
	if p.Rising {
		gain = -gain
	}
	if p.Spans++; p.Spans == 1 || gain > minGain*math.Abs(p.Best) {
		p.Metric, p.Flat, p.FlatMS, p.CountedMS = e.Metric, 0, 0, 0
	} else {
		p.Flat++
	}
}

// resumed is the plateau for the job's next attempt.
func (p plateau) resumed() plateau {
	if p.Node = ""; p.reached() {
		p.CountedMS = p.FlatMS
	}
	return p
}

func (p plateau) reached() bool { return p.Flat >= flatSpans && 4*p.Flat >= p.Spans }

func (p plateau) diagnose(gpus int64) (Diagnosis, bool) {
	if !p.reached() {
		return Diagnosis{}, false
	}
	flat := api.Duration((time.Duration(p.FlatMS) * time.Millisecond).Round(time.Second))
	evidence := fmt.Sprintf("its %s has not improved on %.6g in its last %s of running", p.Name, p.Best, flat)
	return Diagnosis{api.WastePlateau, gpus * (p.FlatMS - p.CountedMS), evidence}, true
}
