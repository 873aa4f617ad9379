package cluster

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/allotproject/allot/pkg/text/document"
)

func TestMistakesInMoneyAreNamed(t *testing.T) {
	const plain = "want a plain number like 2.50, with no currency, % or separators, got "
	for file, complaint := range map[string]string{
		"prices: {default: $2.50}":                          "prices.default: " + plain + `"$2.50"`,
		"prices: {default: .nan}":                           "prices.default: " + plain + `".nan"`,
		"prices: {borrowed_discount_percent: 30%}":          "prices.borrowed_discount_percent: " + plain + `"30%"`,
		`teams: [{name: a, budgets: [{monthly: "2,000"}]}]`: "teams[0].budgets[0].monthly: " + plain + `"2,000"`,
		"prices: {default: 1e30}":                           "prices.default: far too large",
		"prices: {default: -1}":                             "prices.default: want an amount of 0 or more",
		"billing: {time_zone: CEST}":                        `billing.time_zone: got "CEST"`,
	} {
		_, err := document.Parse[Config]("cluster.yaml", []byte(file))
		assert.ErrorContains(t, err, "cluster.yaml:1: "+complaint, file)
	}
}
