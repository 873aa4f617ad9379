package api

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// Duration is a span of time written as 90s, 30m, 1h30m or 7d.
type Duration time.Duration

// ParseDuration reads what [time.ParseDuration] reads, and a leading count of days.
func ParseDuration(text string) (Duration, error) {
	d, ok := parseDuration(text)
	if !ok {
		return 0, fmt.Errorf("%.40q is not a duration; write it like 90s, 30m, 1h30m or 7d", text)
	}
	return Duration(d), nil
}

func parseDuration(text string) (time.Duration, bool) {
	count, rest, hasDays := strings.Cut(text, "d")
	if !hasDays {
		d, err := time.ParseDuration(text)
		return d, err == nil
	}
	days, err := time.ParseDuration(count + "h")
	if err != nil || strings.Trim(count, "-.0123456789") != "" || days.Abs() > math.MaxInt64/48 {
		return 0, false
	}
	if rest == "" {
		return 24 * days, true
	}
	tail, err := time.ParseDuration(rest)
	return 24*days + tail, err == nil && days >= 0 && tail >= 0 && tail <= math.MaxInt64/2
}

// Std returns d as the standard library's type.
func (d Duration) Std() time.Duration { return time.Duration(d) }

// String writes d without its zero units, so that [ParseDuration] reads it back.
func (d Duration) String() string {
	rest := d.Std()
	if rest <= 0 {
		return rest.String()
	}
	text := ""
	for _, unit := range []struct {
		size time.Duration
		name string
	}{{day, "d"}, {time.Hour, "h"}, {time.Minute, "m"}} {
		if rest >= unit.size {
			text += strconv.FormatInt(int64(rest/unit.size), 10) + unit.name
			rest %= unit.size
		}
	}
	if rest > 0 {
		text += rest.String()
	}
	return text
}

// MarshalText implements [encoding.TextMarshaler].
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) (err error) {
	*d, err = ParseDuration(string(text))
	return err
}
