package table

import (
	"regexp"
	"strconv"
	"time"

	"github.com/allotproject/allot/pkg/text/document"
)

const (
	dayFirst convention = iota + 1
	monthFirst
)

// unixTime is the convention of a column whose ten digits cannot all be a year, month, day and hour.
const unixTime convention = 1

const likeThis = "write it like 2026-01-31 14:05:00"

var (
	unixSeconds = regexp.MustCompile(`^\d{9,10}(\.\d+)?$`)
	// unixMillis also matches microseconds and nanoseconds.
	unixMillis = regexp.MustCompile(`^(\d{13})(\d{3}){0,2}$`)
	serialDate = regexp.MustCompile(`^\d{5}([.,]\d+)?$`)
)

// Time reads a date, with or without a time of day, or a count from 1970. Without an offset it is in UTC.
func (r Row) Time(name string) time.Time {
	text := r.Filled(name)
	if text == "" {
		return time.Time{}
	}
	t, isCount := r.unixTime(name, text)
	if !isCount {
		d := r.date(name, text)
		r.checkZone(name, d)
		r.checkYear(name, d)
		t = d.Time
	}
	if !document.NearPresent(t.UTC()) {
		r.Reject(name, "%.40q is not between 1970 and 2200", text)
	}
	return t.UTC()
}

func (r Row) unixTime(name, text string) (_ time.Time, isCount bool) {
	if parts := unixMillis.FindStringSubmatch(text); parts != nil {
		millis, _ := strconv.ParseInt(parts[1], 10, 64)
		return time.UnixMilli(millis), true
	}
	if !unixSeconds.MatchString(text) {
		return time.Time{}, false
	}
	if r.table.settle(name, whetherUnixTime, revealsUnixTime) != unixTime {
		r.Reject(name, "%s may be seconds since 1970, or a date and an hour; %s", text, likeThis)
	}
	seconds, _ := strconv.ParseFloat(text, 64)
	return time.UnixMilli(int64(seconds*1000 + 0.5)), true
}

func revealsUnixTime(cell string) convention {
	if t, err := time.Parse("2006010215", cell); !unixSeconds.MatchString(cell) || err == nil && document.NearPresent(t) {
		return unsettled
	}
	return unixTime
}

func (r Row) date(name, text string) date {
	if d, ok := parseDate(text, plainDates); ok {
		return d
	}
	byDay, dayFits := parseDate(text, dayFirstDates)
	byMonth, monthFits := parseDate(text, monthFirstDates)
	switch order := r.table.settle(name, whichDateOrder, revealsDateOrder); {
	case serialDate.MatchString(text):
		r.Reject(name, "%.40s looks like a spreadsheet's count of days, whose first is not known; format the column as dates", text)
	case !dayFits && !monthFits:
		r.Reject(name, "%.40q is not a date and time; %s, and any zone like +01:00", text, likeThis)
	case dayFits && (order == dayFirst || byDay.Equal(byMonth.Time)):
		return byDay
	case monthFits && order == monthFirst:
		return byMonth
	default:
		r.Reject(name, "the column does not show whether %.40q has the day or the month first; %s", text, likeThis)
	}
	return date{}
}

func revealsDateOrder(cell string) convention {
	_, day := parseDate(cell, dayFirstDates)
	_, month := parseDate(cell, monthFirstDates)
	return onlyOne(day, dayFirst, month, monthFirst)
}

// checkZone refuses to take a time for UTC beside others that are local.
func (r Row) checkZone(name string, d date) {
	c := r.table.columns[fold(name)]
	if _, offset := d.Zone(); offset != 0 {
		c.offset = r.Line
	} else if !d.zoned() {
		c.zoneless = r.Line
	}
	if c.offset > 0 && c.zoneless > 0 {
		r.Reject(name, "line %d has an offset from UTC and line %d has none; give every time one", c.offset, c.zoneless)
	}
}

// checkYear catches 26/01/05 for the fifth of January, by rows that would follow each other a whole year apart.
func (r Row) checkYear(name string, d date) {
	c := r.table.columns[fold(name)]
	if !d.shortYear() {
		return
	}
	if p := c.previous; !p.IsZero() && p.Year() != d.Year() && p.Month() == d.Month() && p.Day() == d.Day() {
		r.Reject(name, "%.40q may have the year first; %s", r.Text(name), likeThis)
	}
	c.previous = d.Time
}
