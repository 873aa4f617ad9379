package policy

import (
	"cmp"
	"slices"

	"github.com/allotproject/allot/internal/cluster"
	"github.com/allotproject/allot/pkg/api"
)

// ClassAsked fills in the defaults of a job that may be invalid, and blanks what is. So a refusal never counts
// against a team that is not its user's.
func ClassAsked(config *cluster.Config, user string, asked api.Class) (class api.Class) {
	team, err := chooseTeam(config, user, asked.Team)
	if err == nil {
		class.Team = team.Name
	}
	if kind := cmp.Or(asked.Kind, api.Training); slices.Contains(cluster.Kinds, string(kind)) {
		class.Kind = kind
	}
	if tier := cmp.Or(asked.Tier, defaultTier(team)); tier >= api.Production && tier <= api.Opportunistic {
		class.Tier = tier
	}
	return class
}
