package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/allotproject/allot/pkg/api"
)

// PeriodLayout writes the ends of a report's period.
const PeriodLayout = "2006-01-02 15:04 -07:00"

// PeriodFlags gives a command the flags that choose a report's period.
func PeriodFlags(command *cobra.Command, month *api.Month, from, to *string) {
	flags := command.Flags()
	flags.StringVar((*string)(month), "month", "", "a month, like 2026-01")
	flags.StringVar(from, "from", "", "the start, like 2026-01-05, 2026-01-05T22:00 or -7d")
	flags.StringVar(to, "to", "", "the end, which is not included (default now)")
	command.MarkFlagsMutuallyExclusive("month", "from")
	command.MarkFlagsMutuallyExclusive("month", "to")
}

// Groupings reads a --by flag.
func Groupings(names []string) (by []api.Grouping) {
	for _, name := range names {
		if grouping := api.Grouping(strings.TrimSpace(name)); !slices.Contains(by, grouping) {
			by = append(by, grouping)
		}
	}
	return by
}
