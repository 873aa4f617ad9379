// Package ledger turns the log into entries that say who held how much of which GPUs, when, and at what price, and adds
// them up. It is pure: the same events give the same entries. Package store keeps them.
package ledger

import (
	"math/bits"
	"time"

	"github.com/allotproject/allot/pkg/api"
)

// Span is from one Unix millisecond up to another.
type Span struct{ From, To int64 }

// Between is the span from one time up to another.
func Between(from, to time.Time) Span { return Span{from.UnixMilli(), to.UnixMilli()} }

// Within is the part of the span that lies in another.
func (s Span) Within(other Span) Span { return Span{max(s.From, other.From), min(s.To, other.To)} }

// Empty reports whether the span has no length.
func (s Span) Empty() bool { return s.To <= s.From }

// Kind is what an entry counts.
type Kind string

// The kinds. Idle time is the capacity that is neither billed, credited nor down.
const (
	Billed   Kind = "billed"
	Credited Kind = "credited"
	Capacity Kind = "capacity"
	Down     Kind = "down"
	idle     Kind = "" // has no entries

	// Forgiven turns time that was entered as billed into credited time, because its work was lost later.
	Forgiven Kind = "forgiven"
	// Refunded takes back what was billed in a month that has been closed. It is entered when that is found to be due.
	Refunded Kind = "refunded"
	// IdleGuarantee and IdleReservation are charges for a promise. The GPUs may have been lent meanwhile.
	IdleGuarantee   Kind = "idle_guarantee"
	IdleReservation Kind = "idle_reservation"
	// Measured is what GPUs reported of time that is billed or credited.
	Measured Kind = "measured"
)

// Payer is who an entry is charged to.
type Payer struct {
	Department, Team, Project, User, Service string `json:",omitempty"`
}

// Account is all that entries must share to be added up.
type Account struct {
	Kind Kind
	Payer
	Model    string   `json:",omitempty"`
	Tier     api.Tier `json:",omitempty"`
	Borrowed bool     `json:",omitempty"`
	// ListPrice and Price are decimals, per GPU-hour. Price is after any discount.
	ListPrice, Price string    `json:",omitempty"`
	Corrects         api.Month `json:",omitempty"`
}

// Amounts are GPU time, in thousandths of a GPU times milliseconds, and energy.
type Amounts struct {
	Time int64
	// Each measured figure follows the time for which it is known.
	Sampled, Busy             int64 `json:",omitempty"`
	MemorySampled, MemoryBusy int64 `json:",omitempty"`
	Metered, Millijoules      int64 `json:",omitempty"`
}

// Fields points to each amount, in order.
func (a *Amounts) Fields() [7]*int64 {
	return [...]*int64{&a.Time, &a.Sampled, &a.Busy, &a.MemorySampled, &a.MemoryBusy, &a.Metered, &a.Millijoules}
}

// Add adds to each amount.
func (a *Amounts) Add(more Amounts) {
	sums := a.Fields()
	for i, amount := range more.Fields() {
		*sums[i] += *amount
	}
}

// Entry is amounts that accrued evenly over a span.
type Entry struct {
	Account
	Job  api.JobID `json:",omitempty"`
	Name string    `json:",omitempty"`
	Span
	Amounts
}

// Clip is the part of an entry within a span, if there is one. However an entry is cut, its parts add up to it.
func (e Entry) Clip(to Span) (Entry, bool) {
	whole := e.Span
	if e.Span = whole.Within(to); e.Empty() || e.Span == whole {
		return e, !e.Empty()
	}
	for _, amount := range e.Fields() {
		*amount = whole.accrued(*amount, e.To) - whole.accrued(*amount, e.From)
	}
	return e, true
}

// accrued is how much of an amount falls before a time in the span.
func (s Span) accrued(amount, by int64) int64 {
	high, low := bits.Mul64(uint64(amount), uint64(by-s.From))
	part, _ := bits.Div64(high, low, uint64(s.To-s.From))
	return int64(part)
}
