package demand

import (
	"math"
	"time"
)

// How long things are remembered, in days.
const (
	fastMemory   = 1.0 / 24
	slowMemory   = 1.0 / 4
	errorMemory  = 1.0 / 12
	seasonMemory = 7
	fitMemory    = 7
	// reach is how far ahead the latest traffic says much about demand.
	reach = 1.0 / 12
)

// firstError is the error assumed before any is seen, as a share of the first observation.
const firstError = 0.1

// predictor expects the daily and weekly seasons, corrected by how the latest traffic has differed from them.
// It works on the square root of demand, whose noise is about the same in troughs and peaks.
type predictor struct {
	Step, Day time.Duration
	End       time.Time // of what it has learned

	Level   average // stands in for slots that have not been seen
	Highest float64 // of late
	Daily   season
	Weekly  season // what the day of the week adds

	// Seasons is what the seasons expected of the latest observations, and Surprises what those added to it.
	Seasons, Surprises trail
	Correction         regression

	// The mean absolute errors one step ahead, of late and by time of day, and far ahead.
	RecentError, FarError average
	DailyError            season
}

// trail is the recent past of a value.
type trail struct {
	Last       float64
	Fast, Slow average
}

func (t *trail) add(value, days float64) {
	t.Last = value
	t.Fast.add(value, days, fastMemory)
	t.Slow.add(value, days, slowMemory)
}

// prediction is a square root of demand, and the mean absolute error of that.
type prediction struct{ root, err float64 }

// bound is the demand that lies so many errors from the prediction.
func (p prediction) bound(errors float64) float64 {
	root := max(0, p.root+errors*p.err)
	return root * root
}

func newPredictor(s Settings) predictor {
	return predictor{
		Step: s.Step, Day: s.Day,
		Daily:      newSeason(s.Day, s.Step, 144, seasonMemory),
		Weekly:     newSeason(daysInWeek*s.Day, s.Step, daysInWeek*24, 4),
		DailyError: newSeason(s.Day, s.Step, 24, 2*seasonMemory),
		Correction: regression{Weights: firstWeights},
	}
}

// predict is for the step that starts at a time. The further ahead, the less the latest traffic counts.
func (p *predictor) predict(from time.Time) prediction {
	at := from.Add(p.Step / 2)
	ahead := days(max(0, from.Sub(p.End)), p.Day)
	near := math.Exp(-ahead / reach)
	next := p.Correction.predict(p.features(p.End.Add(p.Step / 2)))
	lasting := p.Surprises.Slow.Mean * math.Exp(-ahead)
	nearError := (p.RecentError.Mean + p.DailyError.at(at).shrunk(p.RecentError.Mean, 1)) / 2
	return prediction{
		root: max(0, p.seasonal(at)+near*next+(1-near)*lasting),
		err:  near*nearError + (1-near)*max(nearError, p.FarError.Mean),
	}
}

func (p *predictor) daily(at time.Time) float64 { return p.Daily.at(at).shrunk(p.Level.Mean, 0.01) }

func (p *predictor) weekly(at time.Time) float64 { return p.Weekly.around(at, 1).shrunk(0, 2) }

func (p *predictor) seasonal(at time.Time) float64 { return p.daily(at) + p.weekly(at) }

// features has the recent surprises, which tend to last, and the parts of the season, which the fit can take back
// if they turn out to be noise.
func (p *predictor) features(at time.Time) features {
	seasonal := p.seasonal(at)
	return features{
		p.Surprises.Last, p.Surprises.Fast.Mean, p.Surprises.Slow.Mean,
		seasonal - p.Seasons.Last, seasonal - p.Seasons.Fast.Mean, seasonal - p.Seasons.Slow.Mean,
		p.weekly(at),
	}
}

func (p *predictor) learn(o Observation, capacity float64) {
	weight, at, root := days(o.span(), p.Day), o.From.Add(o.span()/2), math.Sqrt(o.Value)
	if p.End.IsZero() {
		p.Level.Mean = root
		p.RecentError = average{Mean: firstError * root, Weight: errorMemory}
	} else {
		// One wild value must not bend the seasons for days. If it is true, the next will be believed more.
		root = min(root, 2*max(p.Highest, math.Sqrt(capacity)))
		p.score(o, at, root)
	}
	seasonal, daily := p.seasonal(at), p.daily(at)
	p.Seasons.add(seasonal, weight)
	p.Surprises.add(root-seasonal, weight)
	if seenBefore := p.Daily.at(at).Weight > 0.99; seenBefore {
		p.Weekly.add(o, root-daily)
	}
	p.Daily.add(o, root)
	p.Level.add(root, weight, 1)
	p.Highest, p.End = max(root, p.Highest*math.Exp(-weight/daysInWeek)), o.Until
}

// score learns from how the prediction of an observation fared.
func (p *predictor) score(o Observation, at time.Time, root float64) {
	weight, surprise := days(o.span(), p.Day), root-p.seasonal(at)
	p.FarError.add(math.Abs(surprise-p.Surprises.Slow.Mean), weight, seasonMemory)
	if afterGap := o.From.Sub(p.End) > o.span(); afterGap {
		return
	}
	x := p.features(at)
	miss := math.Abs(surprise - p.Correction.predict(x))
	p.RecentError.add(miss, weight, max(errorMemory, 8*weight))
	p.DailyError.add(o, miss)
	p.Correction.learn(x, surprise, math.Exp(-weight/fitMemory))
}
