package chargeback

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/services/chargeback/ledger"
	"github.com/allotproject/allot/services/chargeback/store"
)

const (
	// pageBytes keeps a reply or an event well within NATS's default limit, with room for the budgets.
	pageBytes = 400 << 10
	// pageRows is about what fits in that.
	pageRows = 2000
)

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
