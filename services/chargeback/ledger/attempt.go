package ledger

import (
	"maps"
	"slices"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
)

// attempt is the bill of a job's current attempt. Its entries wait for its end, which may credit them.
type attempt struct {
	Name           string
	Held, Borrowed event.Milli       // by the members that have not ended
	Members        map[string]member // by node
}

// member is the part of that bill that is for one node.
type member struct {
	Own, Borrowed meter // inside the team's guarantee, and beyond it
	Entries       []Entry
}

// flush has the meters give out what they have counted.
func (m *member) flush(now int64) {
	m.Own.flush(now, &m.Entries)
	m.Borrowed.flush(now, &m.Entries)
}

func (a *attempt) set(node string, own, borrowed meter, now int64) {
	m := a.Members[node]
	m.Own.set(own.Account, own.GPUs, now, &m.Entries)
	m.Borrowed.set(borrowed.Account, borrowed.GPUs, now, &m.Entries)
	a.Members[node] = m
}

// follow notes the nodes on which a running job's bill has changed, and stops the meters of members that have ended.
func (t *Tally) follow(job *state.Job, borrowed event.Milli) {
	a, held := t.Attempts[job.ID], job.Attempt.Held()
	if a == nil {
		a = &attempt{Members: map[string]member{}}
		t.Attempts[job.ID] = a
	}
	if a.Name = job.Name; held == a.Held && borrowed == a.Borrowed {
		return
	}
	a.Held, a.Borrowed = held, borrowed
	for _, member := range job.Attempt.Members {
		if t.Touched[member.Node] = true; member.Exit != nil {
			a.set(member.Node, meter{}, meter{}, t.Now)
		}
	}
}

// borrowedOn is the part of what a job pays for on a node that is beyond the guarantee. A gang's last members have that.
func (a *attempt) borrowedOn(node string, paid share) event.Milli {
	left := a.Borrowed
	for _, m := range slices.Backward(paid.job.Attempt.Members) {
		switch {
		case left <= 0:
			return 0
		case m.Node == node:
			return paid.gpus * min(left, m.Held) / m.Held
		case m.Exit == nil:
			left -= m.Held
		}
	}
	return 0
}

func payerOf(s *state.State, job *state.Job) Payer {
	payer := Payer{Department: s.Config.Department(job.Team), Team: job.Team, Project: job.Project, User: job.User}
	if job.Replica != nil {
		payer.Service = job.Replica.Service
	}
	return payer
}

// conclude gives out an attempt's entries, and returns those that are billed. Its work from a time on was lost
// through no fault of its own.
func (t *Tally) conclude(s *state.State, id api.JobID, lostFrom int64) (billed []Entry) {
	a := t.Attempts[id]
	if a == nil {
		return nil
	}
	delete(t.Attempts, id)
	for _, node := range slices.Sorted(maps.Keys(a.Members)) {
		m := a.Members[node]
		m.flush(t.Now)
		t.Touched[node] = true
		kept, lost := split(m.Entries, Span{lostFrom, never})
		billed = append(billed, a.named(id, kept)...)
		t.credit(s, a.named(id, lost), Credited)
	}
	t.Entries = append(t.Entries, billed...)
	return billed
}

func (a *attempt) named(id api.JobID, entries []Entry) []Entry {
	for i := range entries {
		entries[i].Job, entries[i].Name = id, a.Name
	}
	return entries
}

// split copies the parts of entries that lie outside a span, and those within it.
func split(entries []Entry, span Span) (outside, within []Entry) {
	for _, e := range entries {
		outside = appendClipped(appendClipped(outside, e, Span{0, span.From}), e, Span{span.To, never})
		within = appendClipped(within, e, span)
	}
	return outside, within
}

func appendClipped(entries []Entry, e Entry, to Span) []Entry {
	if part, some := e.Clip(to); some {
		return append(entries, part)
	}
	return entries
}

// credit takes time off the bill, by entering it as another kind. What lies in a closed month stays billed there,
// and is refunded now. Only time that is forgiven has been entered as billed already.
func (t *Tally) credit(s *state.State, entries []Entry, as Kind) {
	for _, e := range entries {
		for from := e.From; from < e.To; {
			period := s.PeriodAt(time.UnixMilli(from))
			part, _ := e.Clip(Span{from, max(from+1, period.To.UnixMilli())})
			from = part.To
			switch {
			case s.Books.ClosedPeriod(period.Month) != nil:
				if as != Forgiven {
					t.Entries = append(t.Entries, part)
				}
				part.Kind, part.Corrects, part.Span = Refunded, period.Month, Span{t.Now, t.Now + 1}
			case as == idle:
				continue
			case as == Down:
				part = Entry{Account: Account{Kind: Down}, Span: part.Span, Amounts: part.Amounts}
			default:
				part.Kind = as
			}
			t.Entries = append(t.Entries, part)
		}
	}
}

// requeue remembers what an attempt was billed, for as long as the loss of the job's checkpoint would undo its work.
func (t *Tally) requeue(s *state.State, job *state.Job, e *event.JobRequeued) {
	if billed := t.conclude(s, job.ID, lostOnRequeue(job, e)); len(billed) > 0 && (job.Checkpoint || e.Kept > 0) {
		t.Saved[job.ID] = append(t.Saved[job.ID], billed...)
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
