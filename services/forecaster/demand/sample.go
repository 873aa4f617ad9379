package demand

import (
	"time"
)

// Sample is the demand from a time on, for [Series.Every].
type Sample struct {
	Time  time.Time
	Value float64
}
