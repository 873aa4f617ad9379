package ledger

import (
	"slices"
	"time"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/policy"
	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

// attempt is the bill of a job's current attempt. Its entries wait for its end, which may credit them.
type attempt struct {
	Name     string
	Held     event.Milli // by the members that have not ended
	Borrowed bool
	Meters   map[string]meter // by node
	Entries  []Entry
}

func (a *attempt) set(node string, account Account, gpus event.Milli, now int64) {
	m := a.Meters[node]
	m.set(account, gpus, now, &a.Entries)
	a.Meters[node] = m
}

// follow notes the nodes on which a running job's bill has changed, and stops the meters of members that have ended.
func (t *Tally) follow(job *state.Job, standing *policy.Standing) {
	a := t.Attempts[job.ID]
	if a == nil {
		a = &attempt{Meters: map[string]meter{}}
		t.Attempts[job.ID] = a
	}
	var held event.Milli
	for _, member := range job.Attempt.Members {
		if member.Exit == nil {
			held += member.Held
		}
	}
	// The standing leaves out an attempt that is ending. Its grace is billed as the time before was.
	borrowed := standing.Borrowing(job.ID) || a.Borrowed && job.Attempt.Ending()
	if a.Name = job.Name; held == a.Held && borrowed == a.Borrowed {
		return
	}
	a.Held, a.Borrowed = held, borrowed
	for _, member := range job.Attempt.Members {
		if t.Touched[member.Node] = true; member.Exit != nil {
			a.set(member.Node, Account{}, 0, t.Now)
		}
	}
}

func payerOf(s *state.State, job *state.Job) Payer {
	payer := Payer{Department: s.Config.Department(job.Team), Team: job.Team, Project: job.Project, User: job.User}
	if job.Replica != nil {
		payer.Service = job.Replica.Service
	}
	return payer
}

// conclude gives out an attempt's entries. Its work from a time on was lost through no fault of its own.
func (t *Tally) conclude(s *state.State, id api.JobID, lostFrom int64) {
	a := t.Attempts[id]
	if a == nil {
		return
	}
	delete(t.Attempts, id)
	for node := range a.Meters {
		a.set(node, Account{}, 0, t.Now)
		t.Touched[node] = true
	}
	for _, e := range a.Entries {
		e.Job, e.Name = id, a.Name
		t.enter(e, Span{e.From, lostFrom})
		if lost, some := e.Clip(Span{lostFrom, never}); some {
			t.credit(s, lost)
		}
	}
}

func (t *Tally) enter(e Entry, within Span) {
	if part, some := e.Clip(within); some {
		t.Entries = append(t.Entries, part)
	}
}

// credit takes lost work off the bill. What lies in a closed month stays billed there, and is refunded now.
func (t *Tally) credit(s *state.State, lost Entry) {
	for from := lost.From; from < lost.To; {
		period := s.PeriodAt(time.UnixMilli(from))
		part, _ := lost.Clip(Span{from, max(from+1, period.To.UnixMilli())})
		from = part.To
		if s.Books.ClosedPeriod(period.Month) == nil {
			part.Kind = Credited
		} else {
			t.Entries = append(t.Entries, part)
			part.Kind, part.Corrects, part.Span = Refunded, period.Month, Span{t.Now, t.Now + 1}
		}
		t.Entries = append(t.Entries, part)
	}
}

// blameless are the causes for which lost work is credited.
var blameless = []event.Cause{event.Displaced, event.Drained, event.Fault, event.Interrupted, event.Unstaged}

func lostOnRequeue(job *state.Job, e *event.JobRequeued) int64 {
	switch {
	case !slices.Contains(blameless, e.Cause) || e.Kept > 0 && e.Lost <= 0:
		return never
	case e.Kept <= 0:
		return 0
	}
	return job.Attempt.Started.Add(e.Kept.Std()).UnixMilli()
}

// lostOnFinish credits the last attempt of a job that is given up on after too many faults. A replica has no work to lose.
func lostOnFinish(job *state.Job, e *event.JobFinished) int64 {
	a := job.Attempt
	faulted := slices.ContainsFunc(a.Members, func(m state.Member) bool { return m.Exit != nil && m.Exit.Fault })
	if job.Replica != nil || e.State != api.Failed || a.Cause != event.Fault && (a.Cause != event.Failure || !faulted) {
		return never
	}
	return max(0, a.Checkpointed.UnixMilli())
}
