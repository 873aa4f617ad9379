package chargeback

import (
	"strings"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/pkg/text/document"
	"github.com/allotproject/allot/services/chargeback/forensics"
	"github.com/allotproject/allot/services/chargeback/ledger"
)

// inquiry is a report's request, checked.
type inquiry struct {
	forensics.Scope
	from, to, present time.Time
	span              ledger.Span
}

func (b *Books) inquire(s *state.State, now time.Time, user string, request api.ReportRequest) (q inquiry, err error) {
	switch {
	case request.Team != "" && s.Teams[request.Team] == nil && s.Config.Team(request.Team) == nil:
		return q, document.Invalid("team", "%s", document.Unknown("team", request.Team, s.Config.TeamNames()))
	case request.Job < 0 || request.Job > s.LastJob && request.Job < api.FirstReplica:
		return q, document.Invalid("job", "there is no job %d", request.Job)
	case request.Job != 0 && request.Month == "" && request.From == "":
		request.From = "1970-01-02"
	}
	q.present = b.present(now)
	period, err := periodAsked(s, api.UsageRequest{Month: request.Month, From: request.From, To: request.To}, q.present)
	if err != nil {
		return q, err
	}
	zone := s.Config.Billing.Zone()
	q.from, q.to, q.span = period.From.In(zone), period.To.In(zone), ledger.Between(period.From, period.To)
	if q.reachesPresent() {
		q.span.To++ // to take in what has just happened
	}
	q.Scope, err = forensics.NewScope(request, sight(s, user))
	return q, err
}

func (q *inquiry) reachesPresent() bool { return q.to.Equal(q.present) }

// Queue answers [api.QueryQueue].
func (b *Books) Queue(s *state.State, now time.Time, user string, request api.ReportRequest) (api.QueueReport, error) {
	q, err := b.inquire(s, now, user, request)
	if err != nil {
		return api.QueueReport{}, err
	}
	queue := forensics.NewQueue(q.Scope, &s.Config)
	err = b.use(func() error { return b.store.Stays(q.span, q.Job, queue.Add) })
	for stay := range b.folds.Waits.Live(s, q.present) {
		if q.span.From <= stay.Submitted && stay.Submitted < q.span.To {
			queue.Add(stay)
		}
	}
	report := queue.Report()
	for i := 0; i < len(report.Rejections) && s.Config.IsFinance(user); i++ { // the rest may quote a command
		report.Rejections[i].Reason, _, _ = strings.Cut(report.Rejections[i].Reason, ":")
	}
	report.From, report.To = q.from, q.to
	return report, err
}

// Efficiency answers [api.QueryEfficiency].
func (b *Books) Efficiency(s *state.State, now time.Time, user string, request api.ReportRequest) (api.EfficiencyReport, error) {
	q, err := b.inquire(s, now, user, request)
	if err != nil {
		return api.EfficiencyReport{}, err
	}
	efficiency := forensics.NewEfficiency(q.Scope)
	err = b.use(func() error { return b.store.Runs(q.span, q.Job, efficiency.Add) })
	if q.reachesPresent() {
		b.folds.Runs.SoFar(s, q.present, b.folds.Tally.Pending(s, q.present), efficiency.Add)
	}
	report := efficiency.Report()
	report.From, report.To = q.from, q.to
	return report, err
}
