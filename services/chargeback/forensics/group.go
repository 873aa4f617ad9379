package forensics

import (
	"cmp"
	"maps"
	"slices"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/services/chargeback/ledger"
)

// Scope is what a report covers, and how it groups that.
type Scope struct {
	By   []api.Grouping
	Team string
	Job  api.JobID
	// Sees says whether the reader may see what a user did for a team.
	Sees func(team, user string) bool
}

// NewScope checks a request's groupings.
func NewScope(request api.ReportRequest, sees func(team, user string) bool) (Scope, error) {
	by, err := ledger.Groupings(request.By, api.ByTeam, api.ByKind, api.ByTier, api.ByModel)
	return Scope{By: by, Team: request.Team, Job: request.Job, Sees: sees}, err
}

func (s *Scope) covers(job api.JobID, team, user string) bool {
	return (s.Job == 0 || s.Job == job) && (s.Team == "" || s.Team == team) && s.Sees(team, user)
}

// key is the row that a class belongs to.
func (s *Scope) key(class api.Class) (key api.Class) {
	for _, by := range s.By {
		switch by {
		case api.ByTeam:
			key.Team = class.Team
		case api.ByKind:
			key.Kind = class.Kind
		case api.ByTier:
			key.Tier = class.Tier
		case api.ByModel:
			key.Model = class.Model
		}
	}
	return key
}

func sortedClasses[T any](rows map[api.Class]T) []api.Class {
	return slices.SortedFunc(maps.Keys(rows), func(a, b api.Class) int {
		return cmp.Or(cmp.Compare(a.Team, b.Team), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Tier, b.Tier), cmp.Compare(a.Model, b.Model))
	})
}

// largestFirst lists the keys of some sums.
func largestFirst[K cmp.Ordered](sums map[K]int64) []K {
	return slices.SortedFunc(maps.Keys(sums), func(a, b K) int { return cmp.Or(cmp.Compare(sums[b], sums[a]), cmp.Compare(a, b)) })
}
