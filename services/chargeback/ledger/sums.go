package ledger

import (
	"encoding/json"

	"github.com/shopspring/decimal"

	"github.com/allotproject/allot/pkg/api"
)

// precision is the decimals to which hours and unrounded costs are given. A GPU-millisecond is 0.000000278 hours.
const precision = 9

// An hour of a whole GPU, and as it happens a kilowatt-hour in millijoules.
var hour = decimal.NewFromInt(1000 * 3_600_000)

// Sums are the amounts of a period, by account.
type Sums map[Account]Amounts

// Add adds to an account.
func (s Sums) Add(account Account, more Amounts) {
	sum := s[account]
	sum.Add(more)
	s[account] = sum
}

// Reconcile divides the cluster's capacity. The running sum is what is rounded, so that the figures add up as written.
func (s Sums) Reconcile() api.Reconciliation {
	times := map[Kind]int64{}
	for account, amounts := range s {
		times[account.Kind] += amounts.Time
	}
	billed, held := hours(times[Billed]-times[Forgiven]), hours(times[Billed]+times[Credited])
	up, capacity := hours(times[Capacity]-times[Down]), hours(times[Capacity])
	return api.Reconciliation{
		Capacity: number(capacity), Billed: number(billed), Credited: number(held.Sub(billed)), Idle: number(up.Sub(held)), Down: number(capacity.Sub(up)),
	}
}

func hours(time int64) decimal.Decimal { return decimal.NewFromInt(time).DivRound(hour, precision) }

func number(d decimal.Decimal) json.Number { return json.Number(d.String()) }

// worth is a time at an account's price, not yet divided by the hour so that sums of it stay exact.
func (a Account) worth(time int64) decimal.Decimal {
	price, _ := decimal.NewFromString(a.Price)
	return price.Mul(decimal.NewFromInt(time))
}

// Total adds up accounts for one row of a report.
type Total struct {
	measured                         Amounts
	held, credited, borrowed, unused int64
	worth                            decimal.Decimal
}

// Add counts in an account's amounts.
func (t *Total) Add(account Account, amounts Amounts) {
	if account.Borrowed && account.Kind != Refunded && account.Kind != Forgiven {
		t.borrowed += amounts.Time
	}
	switch account.Kind {
	case Billed:
		t.held, t.worth = t.held+amounts.Time, t.worth.Add(account.worth(amounts.Time))
	case Credited:
		t.held, t.credited = t.held+amounts.Time, t.credited+amounts.Time
	case Forgiven:
		t.credited, t.worth = t.credited+amounts.Time, t.worth.Sub(account.worth(amounts.Time))
	case Refunded:
		t.worth = t.worth.Sub(account.worth(amounts.Time))
	case IdleGuarantee, IdleReservation:
		t.unused, t.worth = t.unused+amounts.Time, t.worth.Add(account.worth(amounts.Time))
	case Measured:
		t.measured.Add(amounts)
	}
}

// Cost is before a statement's rounding.
func (t *Total) Cost() decimal.Decimal { return t.worth.DivRound(hour, precision) }

// Row writes the total out.
func (t *Total) Row(key api.UsageKey) api.UsageRow {
	m := t.measured
	row := api.UsageRow{
		UsageKey: key, GPUHours: number(hours(t.held)), Credited: number(hours(t.credited)), Borrowed: number(hours(t.borrowed)),
		Unused: number(hours(t.unused)), Cost: number(t.Cost()), Measured: number(hours(m.Sampled)),
	}
	if m.Sampled > 0 {
		row.Productive = number(hours(m.Busy))
	}
	if m.MemorySampled > 0 {
		row.MemoryBusy = number(decimal.NewFromInt(m.MemoryBusy).DivRound(decimal.NewFromInt(m.MemorySampled), 4))
	}
	if m.Metered > 0 {
		row.EnergyKWh = number(hours(m.Millijoules))
	}
	return row
}
