package table

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	dayFirst convention = iota + 1
	monthFirst
)

// The layouts that [time.Parse] tries are each date with each clock. Cells are in upper case by then.
var (
	plainDates = []string{"2006-1-2", "2006/1/2", "2006.1.2", "2.1.2006", "2.1.06", "20060102",
		"2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06", "Jan 2 2006", "January 2 2006"}
	orderedDates = map[convention][]string{
		dayFirst:   {"2/1/2006", "2-1-2006", "2/1/06"},
		monthFirst: {"1/2/2006", "1-2-2006", "1/2/06"},
	}
	clocks = []string{" 15:04:05", "T15:04:05", " 15:04:05Z07:00", "T15:04:05Z07:00", " 15:04", "T15:04", "", " 3:04:05 PM", " 3:04 PM",
		"T15:04Z07:00", " 15:04:05Z0700", "T15:04:05Z0700", " 15:04:05Z07", " 15:04:05 Z07:00", " 15:04:05 Z0700", " 15:04:05 UTC"}

	unixSeconds = regexp.MustCompile(`^\d{9,10}(\.\d+)?$`)
)

// Time reads a date, with or without a time of day, or seconds since 1970. Without an offset it is in UTC.
func (r Row) Time(name string) time.Time {
	text := r.Filled(name)
	if unixSeconds.MatchString(text) {
		seconds, _ := strconv.ParseFloat(text, 64)
		return time.UnixMilli(int64(seconds*1000 + 0.5)).UTC()
	}
	if t, ok := parseTime(text, plainDates); ok || text == "" {
		return t
	}
	byDay, dayFits := parseTime(text, orderedDates[dayFirst])
	byMonth, monthFits := parseTime(text, orderedDates[monthFirst])
	switch order := r.table.dateOrder(name); {
	case !dayFits && !monthFits:
		r.Reject(name, "%.40q is not a date and time; write it like 2026-01-31 14:05:00", text)
	case dayFits && (order == dayFirst || byDay.Equal(byMonth)):
		return byDay
	case monthFits && order == monthFirst:
		return byMonth
	default:
		r.Reject(name, "the column does not show whether %q has the day or the month first; write it like 2026-01-31 14:05:00", text)
	}
	return time.Time{}
}

func parseTime(text string, dates []string) (time.Time, bool) {
	text = strings.Join(strings.Fields(strings.ToUpper(strings.ReplaceAll(text, ", ", " "))), " ")
	// Trying the clocks only for a date that fits keeps a long file quick.
	fits := slices.IndexFunc(dates, func(date string) bool {
		_, err := time.Parse(date, datePart(text, date))
		return err == nil
	})
	if fits < 0 {
		return time.Time{}, false
	}
	for _, clock := range clocks {
		if t, err := time.Parse(dates[fits]+clock, text); err == nil {
			return t.UTC(), true
		}
	}
	return time.Time{}, false
}

// datePart is as many words of text as the layout has.
func datePart(text, layout string) string {
	if !strings.Contains(layout, "Jan") {
		text, _, _ = strings.Cut(text, "T")
	}
	words := strings.Split(text, " ")
	return strings.Join(words[:min(len(words), 1+strings.Count(layout, " "))], " ")
}

func (t *Table) dateOrder(name string) convention {
	c := t.columns[fold(name)]
	if c.order == nil {
		c.order = t.settle(c, func(cell string) convention {
			_, day := parseTime(cell, orderedDates[dayFirst])
			_, month := parseTime(cell, orderedDates[monthFirst])
			return onlyOne(day, dayFirst, month, monthFirst)
		})
	}
	return *c.order
}
