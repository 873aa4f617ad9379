package forensics

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/model/waits"
)

const (
	defaultPercent = 95
	maxRejections  = 10
)

// Queue adds stays up into a report.
type Queue struct {
	scope  Scope
	config *cluster.Config

	rows       map[api.Class]*queueRow
	total      queueRow
	objectives map[api.Class]int
	verdicts   []api.Verdicts
	refused    map[string]int64 // by what the reason begins with, which is mostly a field
	refusals   map[string]string
}

type queueRow struct {
	api.QueueRow
	waits   []api.Duration
	reasons map[api.WaitReason]int64 // in microseconds, since a large cluster's sum outgrows a Duration
}

// NewQueue judges jobs by the objectives of a configuration, whenever they ran.
func NewQueue(scope Scope, config *cluster.Config) *Queue {
	return &Queue{
		scope: scope, config: config, rows: map[api.Class]*queueRow{}, objectives: map[api.Class]int{},
		verdicts: make([]api.Verdicts, len(config.Objectives)), refused: map[string]int64{}, refusals: map[string]string{},
	}
}

// Add counts a stay, if it is in the scope.
func (q *Queue) Add(stay *waits.Stay) {
	if !q.scope.covers(stay.Job, stay.Team, stay.User) {
		return
	}
	key := q.scope.key(stay.Class)
	row := q.rows[key]
	if row == nil {
		row = &queueRow{}
		q.rows[key] = row
	}
	verdict := q.judge(stay)
	row.add(stay, verdict)
	q.total.add(stay, verdict)
	if stay.Outcome == waits.Rejected {
		field, _, _ := strings.Cut(stay.Refusal, ":")
		q.refused[field]++
		q.refusals[field] = stay.Refusal
	}
}

func (q *Queue) judge(stay *waits.Stay) (verdict api.Verdicts) {
	i, known := q.objectives[stay.Class]
	if !known {
		i = q.config.Objective(stay.Class)
		q.objectives[stay.Class] = i
	}
	switch {
	case i < 0:
	case stay.Imposed() > q.config.Objectives[i].Wait:
		verdict.Missed++
		q.verdicts[i].Missed++
	case stay.Outcome == waits.Started:
		verdict.Met++
		q.verdicts[i].Met++
	}
	return verdict
}

func (r *queueRow) add(stay *waits.Stay, verdict api.Verdicts) {
	switch stay.Outcome {
	case waits.Rejected:
		r.Rejected++
		return
	case waits.Waiting:
		r.Waiting++
	case waits.Abandoned:
		r.Abandoned++
	}
	r.Met, r.Missed, r.waits = r.Met+verdict.Met, r.Missed+verdict.Missed, append(r.waits, stay.Imposed())
	if r.reasons == nil {
		r.reasons = map[api.WaitReason]int64{}
	}
	for _, part := range stay.Parts {
		r.reasons[part.Reason] += part.Time.Std().Microseconds()
	}
}

func (r *queueRow) finish(class api.Class) api.QueueRow {
	row := r.QueueRow
	if row.Class, row.Jobs = class, len(r.waits); row.Jobs == 0 {
		return row
	}
	slices.Sort(r.waits)
	rank := func(percent int) api.Duration { return r.waits[(row.Jobs*percent+99)/100-1] }
	row.P50, row.P90, row.P99, row.Longest = rank(50), rank(90), rank(99), rank(100)
	var imposed, all int64
	for _, wait := range r.waits {
		imposed += wait.Std().Microseconds()
	}
	for _, reason := range largestFirst(r.reasons) {
		all += r.reasons[reason]
		row.Reasons = append(row.Reasons, api.ReasonShare{Reason: reason, Seconds: float64(r.reasons[reason]) / 1e6})
	}
	row.Mean, row.Seconds = api.Duration(time.Duration(imposed/int64(row.Jobs))*time.Microsecond), float64(all)/1e6
	return row
}

// Report leaves the period for its caller to fill in.
func (q *Queue) Report() api.QueueReport {
	report := api.QueueReport{Rows: []api.QueueRow{}, Total: q.total.finish(api.Class{})}
	for _, class := range sortedClasses(q.rows) {
		report.Rows = append(report.Rows, q.rows[class].finish(class))
	}
	for i, objective := range q.config.Objectives {
		v := q.verdicts[i]
		objective.Percent = cmp.Or(objective.Percent, defaultPercent)
		attained := 100*float64(v.Met) >= objective.Percent*float64(v.Met+v.Missed)
		report.Objectives = append(report.Objectives, api.Attainment{Objective: objective, Verdicts: v, Attained: attained})
	}
	for _, field := range largestFirst(q.refused)[:min(len(q.refused), maxRejections)] {
		report.Rejections = append(report.Rejections, api.Rejection{Jobs: int(q.refused[field]), Reason: q.refusals[field]})
	}
	return report
}
