package solver

import (
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/monitor"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/rules"
	"github.com/allotproject/allot/pkg/model/state"
)

var waitBuckets = []float64{1, 10, 60, 300, 900, 3600, 4 * 3600, 12 * 3600, 24 * 3600, 72 * 3600}

type metrics struct {
	solves, waited     *prometheus.HistogramVec
	reasons, displaced *prometheus.CounterVec
	gapRatio           *prometheus.GaugeVec // has no series while there is no bound
}

func newMetrics(factory promauto.Factory) metrics {
	m := metrics{
		solves: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "allot_solve_seconds", Help: "How long a round, an outlook or HiGHS's bound took.", Buckets: monitor.WorkBuckets,
		}, []string{"stage"}),
		waited: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "allot_job_wait_seconds", Help: "How long jobs waited for their first GPUs, less the waits that they asked for.", Buckets: waitBuckets,
		}, []string{"team", "kind", "tier"}),
		reasons: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "allot_job_waited_seconds_total", Help: "What jobs waited for before their first GPUs.",
		}, []string{"reason"}),
		displaced: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "allot_preemptions_total", Help: "Attempts displaced, by their tier and the right of the job that displaced them.",
		}, []string{"tier", "reason"}),
		gapRatio: factory.NewGaugeVec(prometheus.GaugeOpts{
			Name: "allot_plan_gap_ratio", Help: "How far the timed jobs' plan is from HiGHS's bound, as a share of the bound.",
		}, nil),
	}
	for tier := api.Production; tier <= api.Opportunistic; tier++ {
		for right := range rules.Rights {
			m.displaced.WithLabelValues(tierLabel(tier), string(right)) // from zero, or a rate would miss the first
		}
	}
	return m
}

func tierLabel(tier api.Tier) string { return strconv.Itoa(int(tier)) }

func (c *live) solved(stage string, began time.Time) {
	c.solves.WithLabelValues(stage).Observe(time.Since(began).Seconds())
}

func (c *live) showGap(gap *api.Gap) {
	if gap == nil || gap.Bound <= 0 {
		c.gapRatio.Reset()
		return
	}
	c.gapRatio.WithLabelValues().Set(1 - gap.Value/gap.Bound)
}

// Witness implements [runner.Witness].
func (c *live) Witness(s *state.State, e event.Event, own bool) {
	switch e := e.(type) {
	case *event.JobAdmitted:
		c.waitsOf(&e.Terms) // from zero
	case *event.JobWaiting:
		c.reasons.WithLabelValues(string(e.Reason))
	case *event.Allocation:
		for _, a := range e.Assignments {
			if job := s.Starting(a); own && job != nil && a.Attempt == 1 && job.Replica == nil {
				c.countWait(job, e.Time)
			}
		}
	case *event.AttemptDisplaced:
		if job := s.Working(api.Assignment{Job: e.Job, Attempt: e.Attempt}); own && job != nil {
			c.displaced.WithLabelValues(tierLabel(job.Tier), string(e.Right)).Inc()
		}
	}
}

func (c *live) waitsOf(terms *event.Terms) prometheus.Observer {
	return c.waited.WithLabelValues(terms.Team, string(terms.Kind), tierLabel(terms.Tier))
}

func (c *live) countWait(job *state.Job, until time.Time) {
	stay := c.waits.SoFar(job, until)
	c.waitsOf(&job.Terms).Observe(stay.Imposed().Std().Seconds())
	for _, part := range stay.Parts {
		c.reasons.WithLabelValues(string(part.Reason)).Add(part.Time.Std().Seconds())
	}
}
