package forecaster

import (
	"cmp"
	"slices"
	"time"

	"github.com/allotproject/allot/pkg/api"
)

// agenda says when each job is next due a guess, soonest first, so that a decision need not look at the others.
type agenda []appointment

type appointment struct {
	At  time.Time
	Job api.JobID
}

func (a appointment) compare(b appointment) int {
	return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Job, b.Job))
}

// move changes a job's appointment. The zero time means none.
func (a *agenda) move(job api.JobID, from, to time.Time) {
	if i, found := slices.BinarySearchFunc(*a, appointment{from, job}, appointment.compare); found {
		*a = slices.Delete(*a, i, i+1)
	}
	if !to.IsZero() {
		i, _ := slices.BinarySearchFunc(*a, appointment{to, job}, appointment.compare)
		*a = slices.Insert(*a, i, appointment{to, job})
	}
}
