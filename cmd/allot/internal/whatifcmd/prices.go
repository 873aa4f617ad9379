package whatifcmd

import (
	"errors"
	"strings"

	"github.com/shopspring/decimal"
	"github.com/spf13/pflag"

	"github.com/allotproject/allot/lab/whatif"
	"github.com/allotproject/allot/pkg/model/cluster"
)

func registerPrices(flags *pflag.FlagSet, prices *whatif.Prices) {
	prices.Owned = map[string]decimal.Decimal{}
	flags.Func("owned-price", "the `price` of owning a GPU for an hour, like 1.80 or H200=3 (default the cluster's, for tier 3)", func(text string) (err error) {
		model, price, named := strings.Cut(text, "=")
		if !named {
			model, price = "", text
		}
		prices.Owned[model], err = parsePrice(price)
		return err
	})
	flags.Func("burst-price", "the `price` of renting one; splits what --target-wait needs into owned and rented", func(text string) error {
		price, err := parsePrice(text)
		prices.Burst = &price
		return err
	})
}

func parsePrice(text string) (decimal.Decimal, error) {
	price, err := decimal.NewFromString(text)
	if err != nil || cluster.CheckAmount("", &price) != nil || price.GreaterThan(decimal.New(1, 9)) {
		return price, errors.New("want an amount from 0 to 1000000000, like 2.50")
	}
	return price, nil
}
