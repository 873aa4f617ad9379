package demand

import "time"

const (
	// A collector that has lost its input may report a trickle, so this share of the expected demand counts as zero.
	nextToNothing = 0.02
	// patience is how long, in days, a run of zeros is doubted.
	patience = 1.0 / 6
)

// zeros tells a service that is idle from a collector that reports zero because it has lost sight of it.
type zeros struct {
	Since time.Time // the start of the present run of zeros, if there is one
	Usual season    // how often each time of day has had them
}

func newZeros(s Settings) zeros { return zeros{Usual: newSeason(s.Day, s.Step, 144, 2)} }

// doubt reports whether an observation is best taken for a gap: it is zero where much more was expected,
// zeros are not usual at this time of day, and they have not gone on for long.
func (z *zeros) doubt(o Observation, expected prediction, day time.Duration) bool {
	if o.Value > nextToNothing*expected.bound(0) {
		z.Since = time.Time{}
		z.Usual.add(o, 0)
		return false
	}
	if z.Since.IsZero() {
		z.Since = o.From
	}
	usual := z.Usual.at(o.From.Add(o.span()/2)).Mean > 0.6
	z.Usual.add(o, 1)
	return !usual && expected.bound(-3) > o.Value && days(o.Until.Sub(z.Since), day) <= patience
}
