package api

import (
	"encoding/json"
	"time"
)

// The queries that the chargeback service answers, with the types of their request and result.
// Amounts of money and GPU-hours in them are decimal numbers, which a float64 may not hold exactly.
const (
	QueryUsage     Query = "usage"     // UsageRequest, Usage
	QueryStatement Query = "statement" // StatementRequest, Statement
)

// Month is a month in the billing time zone, like 2026-01.
type Month string

// Grouping names a field of [UsageKey].
type Grouping string

// The groupings.
const (
	ByDepartment Grouping = "department"
	ByTeam       Grouping = "team"
	ByProject    Grouping = "project"
	ByUser       Grouping = "user"
	ByService    Grouping = "service"
	ByJob        Grouping = "job"
)

// UsageRequest asks what was used in a period. The default is this month so far, by team.
type UsageRequest struct {
	Month Month `json:"month,omitempty"`
	// From and To are like 2026-01-05 or 2026-01-05T22:00, in the billing time zone unless they give one,
	// or like -7d for so long ago. To is not included.
	From string     `json:"from,omitempty"`
	To   string     `json:"to,omitempty"`
	By   []Grouping `json:"by,omitempty"`
	// Job keeps only that job's rows.
	Job JobID `json:"job,omitempty"`
	// Start is the Next of the page before.
	Start *UsageKey `json:"start,omitempty"`
}

// Usage is a page of rows, with the figures of the whole period.
type Usage struct {
	// From and To are in the billing time zone. To is no later than the present.
	From     time.Time  `json:"from"`
	To       time.Time  `json:"to"`
	Currency string     `json:"currency"`
	Rows     []UsageRow `json:"rows"`
	// Next is set if there may be more rows.
	Next *UsageKey `json:"next,omitempty"`

	// Cluster and Budgets come with the first page. The budgets are this month's, if the period reaches into it.
	Cluster Reconciliation `json:"cluster,omitzero"`
	Budgets []BudgetStatus `json:"budgets,omitempty"`
}

// UsageKey has the fields by which a row is grouped.
type UsageKey struct {
	Department string `json:"department,omitempty"`
	Team       string `json:"team,omitempty"`
	Project    string `json:"project,omitempty"`
	User       string `json:"user,omitempty"`
	Service    string `json:"service,omitempty"`
	Job        JobID  `json:"job,omitempty"`
	Model      string `json:"model,omitempty"`
	Tier       Tier   `json:"tier,omitempty"`
}

// UsageRow is what one group used.
type UsageRow struct {
	UsageKey
	// Name is the job's.
	Name string `json:"name,omitempty"`
	// GPUHours were held. Credited of them are not charged for, and Borrowed were outside the guarantee.
	GPUHours json.Number `json:"gpu_hours"`
	Credited json.Number `json:"credited_gpu_hours"`
	Borrowed json.Number `json:"borrowed_gpu_hours"`
	// Unused is guaranteed or reserved time that was left idle and is charged for.
	Unused json.Number `json:"unused_gpu_hours"`
	// Cost is before a statement's rounding and adjustments.
	Cost json.Number `json:"cost"`

	// Measured is the part of GPUHours for which the GPUs said how busy they were, and Productive the busy part of that.
	// A figure that no GPU reported is left out.
	Measured   json.Number `json:"measured_gpu_hours"`
	Productive json.Number `json:"productive_gpu_hours,omitempty"`
	// MemoryBusy is the fraction of the time in which GPU memory was being read or written.
	MemoryBusy json.Number `json:"memory_busy,omitempty"`
	EnergyKWh  json.Number `json:"energy_kwh,omitempty"`
}

// Reconciliation divides the whole cluster's GPU-hours: Capacity = Billed + Credited + Idle + Down.
type Reconciliation struct {
	Capacity json.Number `json:"capacity"`
	Billed   json.Number `json:"billed"`
	Credited json.Number `json:"credited"`
	Idle     json.Number `json:"idle"`
	Down     json.Number `json:"down"`
}

// BudgetStatus is how much of a budget is spent this month.
type BudgetStatus struct {
	Team    string      `json:"team"`
	Project string      `json:"project,omitempty"`
	Monthly json.Number `json:"monthly"`
	Spent   json.Number `json:"spent"`
	// Alerted is the highest threshold that has been passed, in percent.
	Alerted int `json:"alerted,omitempty"`
	// Stopped says that new jobs wait.
	Stopped bool `json:"stopped,omitempty"`
}
