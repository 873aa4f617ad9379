package chargeback

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/allotproject/allot/internal/document"
	"github.com/allotproject/allot/internal/ledger"
	"github.com/allotproject/allot/internal/ledger/store"
	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

const (
	// pageBytes keeps a reply or an event well within NATS's default limit, with room for the budgets.
	pageBytes = 400 << 10
	// pageRows is about what fits in that.
	pageRows = 2000
)

var groupings = []string{
	string(api.ByDepartment), string(api.ByTeam), string(api.ByProject), string(api.ByUser), string(api.ByService), string(api.ByJob),
	string(api.ByModel), string(api.ByTier),
}

// Usage answers [api.QueryUsage].
func (b *Books) Usage(s *state.State, now time.Time, user string, request api.UsageRequest) (api.Usage, error) {
	present, zone := b.present(now), s.Config.Billing.Zone()
	period, badPeriod := periodAsked(s, request, present)
	rows, err := newRows(request, sight(s, user))
	if err = cmp.Or(badPeriod, err); err != nil {
		return api.Usage{}, err
	}
	usage := api.Usage{From: period.From.In(zone), To: period.To.In(zone), Currency: period.Currency}
	span, byJob := ledger.Between(period.From, period.To), slices.Contains(rows.by, api.ByJob) || request.Job != 0
	var sums ledger.Sums
	if request.Start == nil || !byJob {
		if sums, err = b.sum(s, span); err != nil {
			return usage, err
		}
	}
	if byJob {
		usage.Next, err = b.addJobs(s, span, rows)
	} else {
		for account, amounts := range sums {
			rows.add(ledger.Entry{Account: account, Amounts: amounts})
		}
	}
	if rows.page(&usage); err == nil && request.Start == nil {
		usage.Cluster = sums.Reconcile()
		if period.To.After(s.PeriodAt(present).From) {
			usage.Budgets, err = b.budgetsSeen(s, present, rows.sees)
		}
	}
	return usage, err
}

// addJobs reads only about a page of jobs, and says where to go on if there are more.
func (b *Books) addJobs(s *state.State, span ledger.Span, rows *rows) (next *api.UsageKey, err error) {
	first, last := cmp.Or(rows.start, &api.UsageKey{}).Job, store.NoLast
	about := pageRows
	if rows.job != 0 {
		first, about = rows.job, 0
	}
	if err := b.use(func() (err error) { last, err = b.store.Jobs(span, first, about, rows.add); return err }); err != nil {
		return nil, err
	}
	b.pending(s, span, func(e ledger.Entry) {
		if e.Job <= last {
			rows.add(e)
		}
	})
	if last == store.NoLast || rows.job != 0 {
		return nil, nil
	}
	return &api.UsageKey{Job: last + 1}, nil
}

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
	r := &rows{by: request.By, start: request.Start, job: request.Job, sees: sees, totals: map[api.UsageKey]*ledger.Total{}, names: map[api.JobID]string{}}
	if len(r.by) == 0 {
		r.by = []api.Grouping{api.ByTeam}
	}
	for _, by := range r.by {
		if !slices.Contains(groupings, string(by)) {
			return nil, document.Invalid("by", "%s", document.Unknown("grouping", string(by), groupings))
		}
	}
	return r, nil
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

// onePage is as many of the first items as fit in a message.
func onePage[T any](items []T) []T {
	size := 0
	for i, item := range items {
		encoded, _ := json.Marshal(item)
		if size += len(encoded); size > pageBytes && i > 0 {
			return items[:i]
		}
	}
	return items
}
