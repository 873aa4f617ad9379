// Package instant reads points in time as people write them, and picks among them.
package instant

import (
	"slices"
	"strings"
	"time"

	"github.com/allotproject/allot/pkg/api"
)

var layouts = []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly}

// Parse takes a date, a date and time, or a duration from now like +6h or -7d. A text without a zone is in now's.
func Parse(text string, now time.Time) (_ time.Time, ok bool) {
	if d, err := api.ParseDuration(strings.TrimPrefix(text, "+")); err == nil {
		return now.Add(d.Std()), true
	}
	for _, layout := range layouts {
		if t, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), now.Location()); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

// Latest needs at least one.
func Latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// Earliest needs at least one.
func Earliest(times ...time.Time) time.Time { return slices.MinFunc(times, time.Time.Compare) }
