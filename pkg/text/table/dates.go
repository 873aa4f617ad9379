package table

import (
	"slices"
	"strings"
	"time"
)

// The layouts that [time.Parse] tries are each date with each clock. Cells are in upper case by then.
var (
	plainDates = []string{"2006-1-2", "2006/1/2", "2006.1.2", "2.1.2006", "2.1.06", "20060102", "20060102150405",
		"2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06", "Jan 2 2006", "January 2 2006"}
	dayFirstDates   = []string{"2/1/2006", "2-1-2006", "2/1/06"}
	monthFirstDates = []string{"1/2/2006", "1-2-2006", "1/2/06"}
	clocks          = []string{" 15:04:05", "T15:04:05", " 15:04:05Z07:00", "T15:04:05Z07:00", " 15:04", "T15:04", "", " 3:04:05 PM", " 3:04 PM",
		"T15:04Z07:00", " 15:04Z07:00", " 15:04:05Z0700", "T15:04:05Z0700", " 15:04:05Z07", " 15:04:05 Z07:00", " 15:04:05 Z0700",
		" 15:04:05 UTC", " 15:04:05 GMT", " 15:04 UTC", " 15:04:05 Z0700 UTC"}
)

// date is a time, and the layout in which it was written.
type date struct {
	time.Time
	layout string
}

func (d date) zoned() bool     { return strings.ContainsAny(d.layout, "ZUG") }
func (d date) shortYear() bool { return !strings.Contains(d.layout, "2006") }

func parseDate(text string, layouts []string) (date, bool) {
	text = strings.Join(strings.Fields(strings.ToUpper(strings.ReplaceAll(text, ", ", " "))), " ")
	// Trying the clocks only for a date that fits keeps a long file quick.
	fits := slices.IndexFunc(layouts, func(layout string) bool {
		_, err := time.Parse(layout, datePart(text, layout))
		return err == nil
	})
	if fits < 0 {
		return date{}, false
	}
	for _, clock := range clocks {
		if t, err := time.Parse(layouts[fits]+clock, text); err == nil {
			return date{t, layouts[fits] + clock}, true
		}
	}
	return date{}, false
}

// datePart is as many words of text as the layout has.
func datePart(text, layout string) string {
	if !strings.Contains(layout, "Jan") {
		text, _, _ = strings.Cut(text, "T")
	}
	words := strings.Split(text, " ")
	return strings.Join(words[:min(len(words), 1+strings.Count(layout, " "))], " ")
}
