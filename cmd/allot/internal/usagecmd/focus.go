package usagecmd

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/allotproject/allot/pkg/api"
)

// column is one cell of a FOCUS row. An empty value is null.
type column struct{ name, value string }

// focus writes a statement in the columns of FOCUS 1.0, the FinOps Open Cost and Usage Specification.
func focus(s api.Statement) [][]string {
	rows := make([][]string, 1+len(s.Lines))
	for _, c := range focusRow(s, api.StatementLine{}) {
		rows[0] = append(rows[0], c.name)
	}
	for i, line := range s.Lines {
		for _, c := range focusRow(s, line) {
			rows[1+i] = append(rows[1+i], c.value)
		}
	}
	return rows
}

func focusRow(s api.Statement, l api.StatementLine) []column {
	category, frequency := "Usage", "Usage-Based"
	switch l.Charge {
	case api.ChargeCredit:
		category, frequency = "Credit", "One-Time"
	case api.ChargeAdjustment:
		category, frequency = "Adjustment", "One-Time"
	}
	// Only usage has a quantity and prices. The other lines are amounts.
	usage, unit := category == "Usage", "GPU-Hours"
	listCost, contractedCost := string(l.Cost), string(l.Cost)
	if usage {
		listCost, contractedCost = product(l.ListPrice, l.GPUHours), product(l.Price, l.GPUHours)
	}
	sku := text(strings.TrimSpace(string(l.Charge) + " " + l.Model))
	return []column{
		{"BilledCost", string(l.Cost)},
		{"BillingAccountId", text(cmp.Or(l.Department, l.Team))},
		{"BillingAccountName", text(cmp.Or(l.Department, l.Team))},
		{"BillingCurrency", s.Currency},
		{"BillingPeriodEnd", utc(s.To)},
		{"BillingPeriodStart", utc(s.From)},
		{"ChargeCategory", category},
		{"ChargeClass", when(l.Corrects != "", "Correction")},
		{"ChargeDescription", text(describe(l))},
		{"ChargeFrequency", frequency},
		{"ChargePeriodEnd", utc(s.AsOf)},
		{"ChargePeriodStart", utc(s.From)},
		{"ConsumedQuantity", when(usage, string(l.GPUHours))},
		{"ConsumedUnit", when(usage, unit)},
		{"ContractedCost", contractedCost},
		{"ContractedUnitPrice", when(usage, string(l.Price))},
		{"EffectiveCost", string(l.Cost)},
		{"InvoiceIssuerName", "allot"},
		{"ListCost", listCost},
		{"ListUnitPrice", when(usage, string(l.ListPrice))},
		{"PricingCategory", when(usage, "Standard")},
		{"PricingQuantity", when(usage, string(l.GPUHours))},
		{"PricingUnit", when(usage, unit)},
		{"ProviderName", "allot"},
		{"PublisherName", "allot"},
		{"ServiceCategory", "Compute"},
		{"ServiceName", "GPU cluster"},
		{"SkuId", when(usage, sku)},
		{"SkuPriceId", when(usage, sku+" at "+string(l.ListPrice))},
		{"SubAccountId", text(l.Team)},
		{"SubAccountName", text(l.Team)},
		{"Tags", tags(l)},
		{"x_Borrowed", when(l.Borrowed, "true")},
		{"x_Status", status(s)},
		{"x_Tier", blankZero(l.Tier)},
	}
}

func when(applies bool, value string) string {
	if applies {
		return value
	}
	return ""
}

func utc(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func product(a, b json.Number) string {
	x, _ := decimal.NewFromString(string(a))
	y, _ := decimal.NewFromString(string(b))
	return x.Mul(y).String()
}

func tags(l api.StatementLine) string {
	encoded, _ := json.Marshal(api.UsageKey{Project: text(l.Project), User: text(l.User), Service: text(l.Service)})
	return when(string(encoded) != "{}", string(encoded))
}
