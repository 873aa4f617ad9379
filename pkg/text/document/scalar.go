package document

import (
	"encoding"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"
)

var (
	truths = map[string]bool{"true": true, "yes": true, "false": false, "no": false}
	// Each has a zone, since a file may be read on any machine.
	timeLayouts = []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04:05 Z07:00"}
)

func mismatch(text string, into reflect.Value) error {
	return fmt.Errorf("want %s, got %.40q", shapeOf(into).name, text)
}

func setScalar(text string, into reflect.Value) error {
	switch target := into.Addr().Interface().(type) {
	case *time.Time:
		return setTime(text, into)
	case *decimal.Decimal:
		if target.UnmarshalText([]byte(text)) != nil {
			return mismatch(text, into)
		}
		return nil
	case encoding.TextUnmarshaler:
		return target.UnmarshalText([]byte(text))
	}
	switch into.Kind() {
	case reflect.String:
		into.SetString(text)
	case reflect.Bool:
		truth, known := truths[strings.ToLower(text)]
		if !known {
			return mismatch(text, into)
		}
		into.SetBool(truth)
	default:
		return setNumber(text, into)
	}
	return nil
}

func setTime(text string, into reflect.Value) error {
	for _, layout := range timeLayouts {
		t, err := time.Parse(layout, strings.Replace(text, " ", "T", 1))
		if err != nil {
			continue
		}
		if t = t.UTC(); !t.IsZero() && !NearPresent(t) {
			return fmt.Errorf("%.40q is far from the present; check the year", text)
		}
		into.Set(reflect.ValueOf(t))
		return nil
	}
	return mismatch(text, into)
}

// NearPresent reports whether a time is in the years 1970 to 2200, all of whose spans fit a [time.Duration].
func NearPresent(t time.Time) bool { return t.Year() >= 1970 && t.Year() <= 2200 }

func setNumber(text string, into reflect.Value) error {
	number, err := strconv.ParseFloat(text, 64)
	whole := number == math.Trunc(number)
	switch {
	case math.Abs(number) > 1<<53:
		return fmt.Errorf("%.40s is far too large", text)
	case err != nil || math.IsNaN(number):
		return mismatch(text, into)
	case into.CanFloat():
		into.SetFloat(number)
	case whole && into.CanInt() && !into.OverflowInt(int64(number)):
		into.SetInt(int64(number))
	case whole && into.CanUint() && number >= 0 && !into.OverflowUint(uint64(number)):
		into.SetUint(uint64(number))
	default:
		return mismatch(text, into)
	}
	return nil
}
