package chargeback

import (
	"cmp"
	"maps"
	"slices"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/services/chargeback/ledger"
)

// rows groups the entries that a user may see.
type rows struct {
	by     []api.Grouping
	start  *api.UsageKey // the first key of the page
	job    api.JobID     // the only one, if it is set
	sees   func(team, owner string) bool
	totals map[api.UsageKey]*ledger.Total
	names  map[api.JobID]string
}

func newRows(request api.UsageRequest, sees func(team, owner string) bool) (*rows, error) {
	by, err := ledger.Groupings(request.By, api.ByDepartment, api.ByTeam, api.ByProject, api.ByUser, api.ByService, api.ByJob, api.ByModel, api.ByTier)
	return &rows{by: by, start: request.Start, job: request.Job, sees: sees, totals: map[api.UsageKey]*ledger.Total{}, names: map[api.JobID]string{}}, err
}

func (r *rows) add(e ledger.Entry) {
	key := r.keyOf(e)
	if !r.sees(e.Team, e.User) || r.job != 0 && e.Job != r.job || r.start != nil && compareKeys(key, *r.start) < 0 {
		return
	}
	if r.totals[key] == nil {
		r.totals[key] = &ledger.Total{}
	}
	if r.totals[key].Add(e.Account, e.Amounts); key.Job != 0 && (e.Kind != ledger.Measured || r.names[key.Job] == "") {
		r.names[key.Job] = e.Name
	}
}

func (r *rows) keyOf(e ledger.Entry) (key api.UsageKey) {
	for _, by := range r.by {
		switch by {
		case api.ByDepartment:
			key.Department = e.Department
		case api.ByTeam:
			key.Team = e.Team
		case api.ByProject:
			key.Project = e.Project
		case api.ByUser:
			key.User = e.User
		case api.ByService:
			key.Service = e.Service
		case api.ByJob:
			key.Job = e.Job
		case api.ByModel:
			key.Model = e.Model
		case api.ByTier:
			key.Tier = e.Tier
		}
	}
	return key
}

// compareKeys goes by job first, which is the order in which the store reads them.
func compareKeys(a, b api.UsageKey) int {
	return cmp.Or(
		cmp.Compare(a.Job, b.Job), cmp.Compare(a.Department, b.Department), cmp.Compare(a.Team, b.Team),
		cmp.Compare(a.Project, b.Project), cmp.Compare(a.User, b.User), cmp.Compare(a.Service, b.Service),
		cmp.Compare(a.Model, b.Model), cmp.Compare(a.Tier, b.Tier),
	)
}

// page fills in as many rows as fit.
func (r *rows) page(usage *api.Usage) {
	keys := slices.SortedFunc(maps.Keys(r.totals), compareKeys)
	usage.Rows = make([]api.UsageRow, min(len(keys), 2*pageRows))
	for i := range usage.Rows {
		usage.Rows[i] = r.totals[keys[i]].Row(keys[i])
		usage.Rows[i].Name = r.names[keys[i].Job]
	}
	if usage.Rows = onePage(usage.Rows); len(usage.Rows) < len(keys) {
		usage.Next = &keys[len(usage.Rows)]
	}
}
