package cluster

import (
	"github.com/shopspring/decimal"

	"github.com/allotproject/allot/internal/document"
)

// Money is the part of the cluster file that chargeback reads.
type Money struct {
	Prices Prices `json:"prices,omitzero"`
}

// Prices are per GPU-hour.
type Prices struct {
	Default *decimal.Decimal `json:"default,omitempty"`
}

// TeamBilling is the part of a team that chargeback reads.
type TeamBilling struct{}

func (c *Config) checkBilling() error {
	if price := c.Prices.Default; price != nil && (price.IsNegative() || price.Exponent() > 9 || price.Exponent() < -9) {
		return document.Invalid("prices.default", "want an amount of 0 or more, like 2.50, with at most 9 decimals")
	}
	return nil
}
