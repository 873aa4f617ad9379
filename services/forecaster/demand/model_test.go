package demand

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/allotproject/allot/pkg/api"
)

const day = 24 * time.Hour

var (
	start  = time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)
	halves = Settings{Step: 30 * time.Minute, Day: day, Capacity: 10, Unserved: 0.01}
)

// shape gives demand by the days since the start.
type shape func(days float64) float64

func wave(days float64) float64 { return 110 - 100*math.Cos(2*math.Pi*days) }

func steady(float64) float64 { return 95 }

func noisy(f shape, noise float64) shape {
	random := rand.New(rand.NewPCG(1, 2))
	return func(days float64) float64 { return f(days) * math.Exp(noise*random.NormFloat64()) }
}

func samples(s Settings, length float64, f shape) (series []Sample) {
	for t := time.Duration(0); days(t, s.Day) < length; t += s.Step {
		series = append(series, Sample{Time: start.Add(t), Value: f(days(t, s.Day))})
	}
	return series
}

func observed(s Settings, length float64, f shape) (observations []Observation) {
	for _, sample := range samples(s, length, f) {
		observations = append(observations, Observation{From: sample.Time, Until: sample.Time.Add(s.Step), Value: sample.Value})
	}
	return observations
}

func trained(s Settings, length float64, f shape) *Model {
	m := New(s)
	for _, o := range observed(s, length, f) {
		m.Observe(o)
	}
	return m
}

func TestTheMarginMeetsTheAllowance(t *testing.T) {
	for _, noise := range []float64{0.1, 0.3} {
		for _, allowed := range []float64{0.003, 0.01, 0.03} {
			s := halves
			s.Unserved, s.Capacity = allowed, 2
			series := samples(s, 35, noisy(wave, noise))
			score := Judge(Backtest(series, s, 0)[7*48:], s, Peak(series, s))
			require.InEpsilon(t, allowed, score.Unserved, 0.25, "noise %v", noise)
			require.Less(t, score.OfPeak, 0.6)
		}
	}
}

func TestLaterSamplesChangeNothing(t *testing.T) {
	series := samples(halves, 4, noisy(wave, 0.2))
	before := Backtest(series, halves, 0)
	for i := 100; i < len(series); i++ {
		series[i].Value *= 7
	}
	after := Backtest(series, halves, 0)
	require.Equal(t, before[:100], after[:100])
	require.Equal(t, before[100].Replicas, after[100].Replicas)
	require.Greater(t, after[101].Replicas, before[101].Replicas)
}

func TestTheCurveFollowsTheDayAtAnyScale(t *testing.T) {
	for _, scale := range [][2]time.Duration{{5 * time.Minute, day}, {time.Hour, day}, {time.Second, 24 * time.Second}, {7 * time.Second, time.Hour}} {
		s := Settings{Step: scale[0], Day: scale[1], Capacity: 10, Unserved: 0.01}
		m := trained(s, 4, wave)
		now := m.Latest().Until
		curve := m.Curve(now)
		for part := range time.Duration(24) {
			needed := s.Serve(wave(float64(part) / 24))
			require.GreaterOrEqual(t, curve.At(now.Add(part*s.Day/24)), needed-1, "%v at %d", scale, part)
		}
		require.LessOrEqual(t, curve.At(now.Add(s.Day/2)), 28, scale)
		require.LessOrEqual(t, curve.At(now.Add(s.Day-s.Step)), 6, scale)
		require.Less(t, len(curve), 36, scale)
	}
}

func TestLearnsTheWeekend(t *testing.T) {
	week := func(days float64) float64 { return wave(days) / float64(1+3*(int(days)%7/5)) }
	noon := func(days float64) float64 {
		m := trained(halves, days, week)
		return m.Expected(m.Latest().Until.Add(day / 2))
	}
	require.Less(t, noon(28+5), noon(28+7)/1.5, "Saturday and Monday, each from the midnight before")
}

func TestIsCautiousAtFirst(t *testing.T) {
	require.Empty(t, New(halves).Curve(start))
	young, old := trained(halves, 0.01, steady), trained(halves, 7, steady)
	require.GreaterOrEqual(t, young.Replicas(young.Latest().Until), 14)
	require.Len(t, old.Curve(old.Latest().Until), 1)
	require.Equal(t, 10, old.Replicas(old.Latest().Until))
}

func TestSuddenZerosAreAGapUntilTheyLast(t *testing.T) {
	after := func(zeros float64) int {
		m := trained(halves, 7+zeros, func(days float64) float64 { return 95 * float64(1-min(1, int(days)/7)) })
		return m.Replicas(m.Latest().Until)
	}
	require.Equal(t, 10, after(3.0/24))
	require.LessOrEqual(t, after(12.0/24), 2)
	require.Zero(t, after(7))
}

func TestZerosEveryNightAreBelieved(t *testing.T) {
	closed := func(days float64) float64 { return 95 * min(1, math.Floor(8*math.Mod(days+0.5, 1))) }
	m := trained(halves, 7+14.0/24, closed)
	require.LessOrEqual(t, m.Replicas(m.Latest().Until), 1)
	require.GreaterOrEqual(t, m.Curve(m.Latest().Until).At(start.Add(7*day+15*time.Hour)), 9)
}

func TestAWildValueIsSoonForgotten(t *testing.T) {
	m := trained(halves, 7, steady)
	for i := range 48 {
		from := m.Latest().Until
		m.Observe(Observation{From: from, Until: from.Add(m.Step), Value: []float64{1e12, 95}[min(i, 1)]})
	}
	require.InDelta(t, 11, m.Replicas(m.Latest().Until.Add(day/4)), 3)
}

func TestNoiseAtTheEdgeOfAReplicaDoesNotToggleIt(t *testing.T) {
	s := Settings{Step: 5 * time.Minute, Day: day, Capacity: 25, Unserved: 0.01}
	outcomes := Backtest(samples(s, 10, noisy(func(float64) float64 { return 97 }, 0.06)), s, 0)
	require.Less(t, Judge(outcomes[7*288:], s, 5).Starts, 3*12)
}

func TestImportsMayComeInAnyOrder(t *testing.T) {
	all := observed(halves, 6, noisy(wave, 0.1))
	whole, pieced := New(halves), New(halves)
	whole.Import(all)
	for _, o := range all[200:] {
		pieced.Observe(o)
	}
	pieced.Import(all[90:210])
	pieced.Import(all[:100])
	require.Equal(t, whole, pieced)
}

func TestImportsMayHaveAnotherGrain(t *testing.T) {
	for _, grain := range []time.Duration{time.Minute, 2 * time.Hour} {
		m := New(halves)
		m.Import(observed(Settings{Step: grain, Day: day}, 5, wave))
		require.InEpsilon(t, wave(0.5), m.Expected(start.Add(5*day+day/2)), 0.15, grain)
		require.LessOrEqual(t, len(m.History), 5*48)
	}
}

func TestNewSettingsKeepTheHistory(t *testing.T) {
	m, s := trained(halves, 5, wave), halves
	s.Step, s.Capacity = time.Hour, 100
	m.Configure(s)
	require.Equal(t, 3, m.Curve(start.Add(5*day)).At(start.Add(5*day+day/2)))
}

func TestIsBoundedAndSurvivesJSON(t *testing.T) {
	s := Settings{Step: 5 * time.Minute, Day: day, Capacity: 10, Unserved: 0.01}
	m, restored := trained(s, 30, noisy(wave, 0.1)), &Model{}
	require.Len(t, m.History, maxHistory)
	snapshot, err := json.Marshal(m)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(snapshot, restored))
	require.Equal(t, m, restored)
}

func TestCurveEdits(t *testing.T) {
	minute := func(n int) time.Time { return start.Add(time.Duration(n) * time.Minute) }
	curve := func(levels ...int) (c Curve) {
		for i := range slices.Chunk(levels, 2) {
			c = append(c, api.Level{From: minute(i[0]), Replicas: i[1]})
		}
		return c
	}
	c := curve(0, 2, 5, 4, 20, 1, 25, 3, 40, 0, 60, 5)
	require.Equal(t, curve(0, 3, 5, 4, 20, 3, 40, 0, 60, 5), c.WithoutDips(3, 10*time.Minute))
	require.Equal(t, curve(0, 2, 5, 4, 60, 5), c.WithoutFalls())
	require.Equal(t, curve(0, 3, 5, 4, 20, 3, 22, 1, 25, 3, 40, 0, 60, 5), c.Raise(minute(-5), minute(22), 3))
}
