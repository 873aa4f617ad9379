package chargeback

import (
	"cmp"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/pkg/text/document"
	"github.com/allotproject/allot/pkg/text/instant"
)

// monthAsked is the present month unless another is named.
func monthAsked(s *state.State, month api.Month, present time.Time) (api.Period, error) {
	if month == "" {
		return s.PeriodAt(present), nil
	}
	if err := cluster.CheckMonth("month", month); err != nil {
		return api.Period{}, err
	}
	period := s.Period(month)
	if period.From.After(present) {
		return period, document.Invalid("month", "%s has not begun", month)
	}
	return period, nil
}

// periodAsked ends no later than the present. With only an end, it starts with the month that leads up to that.
func periodAsked(s *state.State, request api.UsageRequest, present time.Time) (api.Period, error) {
	period, err := monthAsked(s, request.Month, present)
	if request.From != "" || request.To != "" {
		to, badTo := parseTime(s.Config.Billing, "to", request.To, present, present)
		period = s.PeriodAt(to.Add(-time.Millisecond))
		from, badFrom := parseTime(s.Config.Billing, "from", request.From, present, period.From)
		period.From, period.To, err = from, to, cmp.Or(badFrom, badTo)
		switch {
		case request.Month != "":
			err = document.Invalid("month", "give either a month, or from and to")
		case err == nil && from.After(present):
			err = document.Invalid("from", "%s is in the future", from.Format(time.RFC3339))
		case err == nil && !to.After(from):
			err = document.Invalid("to", "want a time after from; the end is not included, so one day runs to the next day's date")
		}
	}
	if period.To.After(present) {
		period.To = present
	}
	return period, err
}

func parseTime(billing cluster.Billing, field, text string, present, otherwise time.Time) (time.Time, error) {
	if text == "" {
		return otherwise, nil
	}
	t, err := billing.Midnight(text)
	ok := err == nil
	if !ok {
		t, ok = instant.Parse(text, present.In(billing.Zone()))
	}
	if !ok || t.Year() < 1969 {
		return otherwise, document.Invalid(field, "got %.40q; want a date or time since 1970, like 2026-01-05, 2026-01-05T22:00 or -7d", text)
	}
	return time.UnixMilli(max(0, t.UnixMilli())).In(billing.Zone()), nil
}
