package ledger

import (
	"slices"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/text/document"
)

// Groupings checks how a report is asked to group its rows. The default is by team.
func Groupings(asked []api.Grouping, known ...api.Grouping) ([]api.Grouping, error) {
	if len(asked) == 0 {
		return []api.Grouping{api.ByTeam}, nil
	}
	var names []string
	for _, by := range known {
		names = append(names, string(by))
	}
	for _, by := range asked {
		if !slices.Contains(known, by) {
			return nil, document.Invalid("by", "%s", document.Unknown("grouping", string(by), names))
		}
	}
	return asked, nil
}
