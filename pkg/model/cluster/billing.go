package cluster

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"
	_ "time/tzdata" // a container may have no zones of its own

	"github.com/shopspring/decimal"
	"golang.org/x/text/currency"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/text/document"
)

// Money is the part of the cluster file that chargeback reads.
type Money struct {
	Prices  Prices  `json:"prices,omitzero"`
	Billing Billing `json:"billing,omitzero"`
}

// Billing is how statements are drawn up.
type Billing struct {
	// Currency is an ISO 4217 code. It defaults to USD.
	Currency string `json:"currency,omitempty"`
	// TimeZone, like Europe/Berlin, is where months and dates begin. It defaults to UTC.
	TimeZone string `json:"time_zone,omitempty"`
	// Rounding is half_even (the default), half_up, up or down. It applies to each line of a statement.
	Rounding string `json:"rounding,omitempty"`
	// Decimals defaults to what is usual for the currency.
	Decimals *int `json:"decimals,omitempty"`
}

const maxDecimals = 9

// Each treats a credit as it does a charge of the same size.
var roundings = map[string]func(decimal.Decimal, int32) decimal.Decimal{
	"half_even": decimal.Decimal.RoundBank,
	"half_up":   decimal.Decimal.Round,
	"up":        decimal.Decimal.RoundUp,
	"down":      decimal.Decimal.RoundDown,
}

// Round applies a period's rounding rule.
func Round(amount decimal.Decimal, p api.Period) decimal.Decimal {
	if round := roundings[p.Rounding]; round != nil {
		return round(amount, int32(p.Decimals))
	}
	return amount.RoundBank(int32(p.Decimals))
}

var zones sync.Map // name to *time.Location

// Zone is the billing time zone.
func (b Billing) Zone() *time.Location {
	if zone, known := zones.Load(b.TimeZone); known {
		return zone.(*time.Location)
	}
	zone, err := time.LoadLocation(b.TimeZone)
	if err != nil {
		return time.UTC
	}
	zones.Store(b.TimeZone, zone)
	return zone
}

const monthLayout = "2006-01"

// MonthOf is the month of the calendar in which a time lies.
func (b Billing) MonthOf(t time.Time) api.Month { return api.Month(t.In(b.Zone()).Format(monthLayout)) }

// AddMonths counts on, or back, from a valid month.
func AddMonths(month api.Month, n int) api.Month {
	first, _ := time.Parse(monthLayout, string(month))
	return api.Month(first.AddDate(0, n, 0).Format(monthLayout))
}

// CheckMonth refuses what is not like 2026-01.
func CheckMonth(field string, month api.Month) error {
	if first, err := time.Parse(monthLayout, string(month)); err != nil || !document.NearPresent(first) {
		return document.Invalid(field, "got %.40q; want a year and month, like 2026-01", month)
	}
	return nil
}

// Midnight is when a date like 2026-01-05 begins in the billing time zone.
func (b Billing) Midnight(date string) (time.Time, error) {
	t, err := time.ParseInLocation(time.DateOnly, date, b.Zone())
	if err == nil && t.Format(time.DateOnly) != date { // the clocks skip that midnight
		_, t = t.ZoneBounds()
	}
	return t, err
}

// Period is a valid month of the calendar, on these terms.
func (b Billing) Period(month api.Month) api.Period {
	unit, _ := currency.ParseISO(cmp.Or(b.Currency, "USD"))
	usual, _ := currency.Standard.Rounding(unit)
	from, _ := b.Midnight(string(month) + "-01")
	to, _ := b.Midnight(string(AddMonths(month, 1)) + "-01")
	return api.Period{
		Month: month, From: from, To: to,
		Currency: unit.String(), Decimals: *cmp.Or(b.Decimals, &usual), Rounding: cmp.Or(b.Rounding, "half_even"),
	}
}

func (c *Config) checkBilling() error {
	return cmp.Or(c.Prices.check(), c.Billing.check(), c.checkTeamBilling())
}

func (b Billing) check() error {
	_, badCurrency := currency.ParseISO(cmp.Or(b.Currency, "USD"))
	_, badZone := time.LoadLocation(b.TimeZone)
	switch {
	case badCurrency != nil:
		return document.Invalid("billing.currency", "got %.40q; want an ISO 4217 code, like USD or EUR", b.Currency)
	case badZone != nil || b.TimeZone == "Local":
		return document.Invalid("billing.time_zone", "got %.60q; want a zone's name, like Europe/Berlin or UTC", b.TimeZone)
	case b.Rounding != "" && roundings[b.Rounding] == nil:
		return document.Invalid("billing.rounding", "%s", document.Unknown("rule", b.Rounding, slices.Sorted(maps.Keys(roundings))))
	case b.Decimals != nil && (*b.Decimals < 0 || *b.Decimals > maxDecimals):
		return document.Invalid("billing.decimals", "got %d; want 0 to %d", *b.Decimals, maxDecimals)
	}
	return nil
}

// CheckAmount refuses an amount that is negative, or whose exponent would make arithmetic on it slow. Nil passes.
func CheckAmount(field string, amount *decimal.Decimal) error {
	switch {
	case amount == nil:
	case amount.IsNegative() || amount.Exponent() < -maxDecimals:
		return document.Invalid(field, "want an amount of 0 or more, like 2.50, with at most %d decimals", maxDecimals)
	case amount.Exponent() > maxDecimals || amount.NumDigits() > 30:
		return document.Invalid(field, "far too large; want an amount like 2.50")
	}
	return nil
}
