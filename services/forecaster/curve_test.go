package forecaster

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/services/forecaster/demand"
)

const day = 24 * time.Hour

// serving is a log with one service, whose replicas each serve 10.
type serving struct {
	core      *core
	rival     *core // a second copy, if any, which gets no samples
	state     state.State
	now, wake time.Time
	curves    int
}

func applied(source api.Demand) *event.ServiceApplied {
	source.Unserved = 0.01
	brief := new(api.Duration(time.Duration(source.Step) / 5))
	return &event.ServiceApplied{Revision: 1, Service: api.ServiceSpec{
		Name: "llm", Replica: api.Replica{GPUs: new(1.0), Grace: brief},
		Min: new(1), Max: 100, Capacity: 10, WarmUp: brief, Drain: brief, Demand: source,
	}}
}

func newServing(step, day time.Duration) *serving {
	w := &serving{core: &core{}, now: time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)}
	w.append(applied(api.Demand{Source: api.FromNATS, Step: api.Duration(step), Day: api.Duration(day)}))
	return w
}

func (w *serving) append(e event.Event) {
	e.Head().Seq, e.Head().Time = w.state.Seq+1, w.now
	w.core.Fold(&w.state, e)
	if w.rival != nil {
		w.rival.Fold(&w.state, e)
	}
	w.state.Apply(e)
	if _, ok := e.(*event.ServiceForecast); ok {
		w.curves++
	}
	w.decide()
}

func (w *serving) decide() {
	d := w.core.Decide(&w.state, w.now)
	if w.wake = d.Wake; len(d.Events) == 0 && w.rival != nil {
		d = w.rival.Decide(&w.state, w.now)
	}
	for _, e := range d.Events {
		w.append(e)
	}
}

func (w *serving) pass(d time.Duration) {
	end := w.now.Add(d)
	for !w.wake.IsZero() && w.wake.Before(end) {
		w.now = w.wake
		w.decide()
	}
	w.now = end
}

// send gives the core a sample, and lets some time pass. It returns the level in between.
func (w *serving) send(sample api.DemandSample, then time.Duration) int {
	w.core.Sample("llm", sample, w.now)
	w.decide()
	level := w.level(0)
	w.pass(then)
	return level
}

func (w *serving) steady(value float64, length time.Duration) {
	for range length / time.Minute {
		w.send(api.DemandSample{Value: value}, time.Minute)
	}
}

func (w *serving) service() *state.Service { return w.state.Services.Find("llm") }

func (w *serving) level(ahead time.Duration) int {
	return demand.Curve(w.service().Curve).At(w.now.Add(ahead))
}

// wave is 10 at the start of a day and 210 in its middle.
func wave(t time.Time, day time.Duration) float64 {
	return 110 - 100*math.Cos(2*math.Pi*float64(t.Sub(demand.Align(t, day)))/float64(day))
}

func (w *serving) importWaves(days int, every, day time.Duration) {
	history := api.DemandHistory{Service: "llm", From: w.now.Add(-time.Duration(days) * day), Every: api.Duration(every)}
	for t := history.From; t.Before(w.now); t = t.Add(every) {
		history.Values = append(history.Values, new(wave(t, day)))
	}
	w.append(&event.DemandImported{DemandHistory: history})
}

func TestFollowsACompressedDay(t *testing.T) {
	const day = 24 * time.Second
	w := newServing(time.Second, day)
	w.importWaves(3, time.Second, day)
	require.GreaterOrEqual(t, w.level(day/2), 21, "the peak is known half a day ahead")
	for range 2 * 24 {
		value := wave(w.now, day)
		require.GreaterOrEqual(t, 10*w.level(0), int(value), "before the sample is known")
		require.LessOrEqual(t, w.send(api.DemandSample{Value: value}, time.Second), int(value/10)+7)
	}
	require.LessOrEqual(t, w.level(0), 3)
	require.LessOrEqual(t, w.curves, 2*24+1)
}

func TestNoisySamplesDoNotFlapReplicas(t *testing.T) {
	w, random := newServing(5*time.Minute, day), rand.New(rand.NewPCG(1, 2))
	w.importWaves(7, time.Hour, day)
	var rose, fell time.Time
	var reversals, last int
	for range 24 * 60 {
		now := w.now
		w.send(api.DemandSample{Value: wave(now, day) * (1 + 0.1*random.NormFloat64())}, time.Minute)
		level := max(w.level(-time.Minute), w.level(0))
		switch {
		case level > last && now.Sub(fell) < 10*time.Minute:
			reversals++
			fallthrough
		case level > last:
			rose = now
		case level < last:
			require.GreaterOrEqual(t, now.Sub(rose), 25*time.Minute)
			fell = now
		}
		last = level
		require.Less(t, len(w.service().Curve), 40)
	}
	require.Less(t, reversals, 12, "a surge may follow a fall, but seldom")
	require.Less(t, w.curves, 288)
}

func TestSteadyDemandWritesNoCurves(t *testing.T) {
	w := newServing(5*time.Minute, day)
	w.steady(95, 2*day)
	before := w.curves
	w.steady(95, day/2)
	require.Equal(t, before, w.curves)
	require.Equal(t, 10, w.level(0))
}

func TestASurgeRaisesTheLevelAtOnceAndIsHeld(t *testing.T) {
	w := newServing(5*time.Minute, day)
	require.Equal(t, 6, w.send(api.DemandSample{Value: 45}, time.Minute), "the very first sample")
	w.steady(45, day)
	require.Equal(t, 35, w.send(api.DemandSample{Value: 300}, time.Minute))
	w.steady(45, 25*time.Minute)
	require.Equal(t, 35, w.level(0))
	w.steady(45, 2*time.Hour)
	require.Less(t, w.level(0), 10)
}

func TestOneLowSampleEachMinuteHidesNoOverload(t *testing.T) {
	w := newServing(5*time.Minute, day)
	w.steady(45, day)
	for range 60 {
		w.send(api.DemandSample{Value: 1}, 15*time.Second)
		for range 3 {
			w.send(api.DemandSample{Value: 65}, 15*time.Second)
		}
		require.GreaterOrEqual(t, w.level(0), 7)
	}
}

func TestAGrowingQueueAsksForMoreThanIsReady(t *testing.T) {
	for name, c := range map[string]struct {
		queue []float64
		want  int
	}{
		"growing":           {[]float64{1, 2, 3}, 1},
		"with a low sample": {[]float64{5, 0, 9, 0, 14}, 1},
		"steady":            {[]float64{9, 9, 8, 9, 9, 9, 9, 8, 9}, 0},
		"now and then":      {[]float64{1, 0, 0, 0, 2, 0, 0, 0, 3}, 0},
	} {
		w := newServing(5*time.Minute, day)
		for _, queue := range c.queue {
			w.send(api.DemandSample{Queue: queue}, 15*time.Second)
		}
		require.Equal(t, c.want, w.level(0), name)
	}
}

func TestAServiceWithoutSamplesGetsAnAlertAndNoCurve(t *testing.T) {
	w := newServing(5*time.Minute, day)
	w.pass(day)
	require.Empty(t, w.service().Curve)
	require.Contains(t, w.service().Alert, "nothing was published to allot.demand.llm")
	require.Equal(t, 1, w.curves)
}

func TestADeadSourceHoldsCapacity(t *testing.T) {
	w := newServing(5*time.Minute, day)
	w.pass(7 * time.Hour)
	w.importWaves(7, time.Hour, day)
	last := w.send(api.DemandSample{Value: wave(w.now, day)}, 5*time.Minute)
	require.Empty(t, w.service().Alert)
	for range 17 * 12 {
		w.pass(5 * time.Minute)
		require.GreaterOrEqual(t, w.level(0), last)
		last = w.level(0)
	}
	require.GreaterOrEqual(t, last, 21, "it rose for the peak")
	require.Contains(t, w.service().Alert, "no demand measured since 2026-01-05T07:05:00Z")
	w.steady(10, time.Minute)
	require.Empty(t, w.service().Alert)
	w.steady(10, time.Hour)
	require.Less(t, w.level(0), 10)
}

func TestItsOwnAbsenceIsAGapAndNoAlert(t *testing.T) {
	for name, absence := range map[string]func(*serving){
		"restarted": func(w *serving) { w.core = &core{memory: w.core.memory} },
		"paused":    func(*serving) {},
		"deaf":      func(w *serving) { w.core.deaf, w.core.feeds["llm"].wake = w.now, w.now },
	} {
		w := newServing(5*time.Minute, day)
		w.steady(95, day/2)
		before := w.level(0)
		w.now = w.now.Add(time.Hour)
		absence(w)
		w.decide()
		require.Empty(t, w.service().Alert, name)
		require.GreaterOrEqual(t, w.level(0), before, name)
		w.pass(20 * time.Minute)
		require.NotEmpty(t, w.service().Alert, name)
	}
}

func TestACopyFromASnapshotAgreesAndAddsNothing(t *testing.T) {
	alone, paired := newServing(5*time.Minute, day), newServing(5*time.Minute, day)
	for _, w := range []*serving{alone, paired} {
		w.importWaves(2, time.Hour, day)
		w.steady(20, time.Hour)
	}
	snapshot, err := json.Marshal(paired.core.Memory())
	require.NoError(t, err)
	paired.rival = &core{}
	require.NoError(t, json.Unmarshal(snapshot, paired.rival.Memory()))
	for _, w := range []*serving{alone, paired} {
		w.steady(90, time.Hour)
		w.pass(time.Hour)
		w.steady(20, 2*time.Hour)
	}
	require.Equal(t, paired.core.memory, paired.rival.memory)
	require.Equal(t, alone.state, paired.state)
}

func TestForgetsADeletedService(t *testing.T) {
	w := newServing(5*time.Minute, day)
	w.steady(20, time.Hour)
	w.append(&event.ServiceDeleted{ServiceName: api.ServiceName{Name: "llm"}})
	w.core.Sample("llm", api.DemandSample{Value: 1}, w.now)
	require.Empty(t, w.core.memory.Forecasts)
	require.Empty(t, w.core.feeds)
	require.Zero(t, w.wake)
}

func BenchmarkDecideWithNothingDue(b *testing.B) {
	w := newServing(5*time.Minute, day)
	w.steady(20, time.Minute)
	for b.Loop() {
		w.core.Decide(&w.state, w.now)
	}
}
