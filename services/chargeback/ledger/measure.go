package ledger

import (
	"cmp"
	"slices"

	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
)

// maxJoulesPerMS is far above any GPU's power. It keeps a wrong reading from overflowing the sums.
const maxJoulesPerMS = 100

// measure enters what an attempt's GPUs reported. It gets the same part of their figures as it pays for.
func (t *Tally) measure(s *state.State, e *event.AttemptMeasured) {
	job, a := s.Attempting(e.AttemptID), t.Attempts[e.Job]
	if job == nil || a == nil {
		return
	}
	rank := slices.IndexFunc(job.Attempt.Members, func(m state.Member) bool { return m.Node == e.Node })
	span := measuredSpan(e, Span{job.Attempt.Allocated.UnixMilli(), t.Now})
	if rank < 0 || job.Attempt.Members[rank].Exit != nil || span.Empty() {
		return
	}
	m, gpus := a.Members[e.Node], job.Attempt.Members[rank].GPUs
	account := cmp.Or(m.Own.Account, m.Borrowed.Account)
	entry := Entry{Account: Account{Kind: Measured, Payer: account.Payer, Model: account.Model, Tier: job.Tier}, Job: job.ID, Name: job.Name, Span: span}
	paid := int64(m.Own.GPUs + m.Borrowed.GPUs)
	if job.GPUs == 1 { // it may have shared its GPU for some of the time
		paid = m.timeWithin(span) / (span.To - span.From)
	}
	for _, gpu := range e.GPUs[:min(gpus, len(e.GPUs))] {
		part, sampled := paid/int64(gpus), min(max(0, gpu.SampledMS), span.To-span.From)
		count := func(known, sum, figure *int64, most int64) {
			if figure != nil {
				*known, *sum = *known+part*sampled, *sum+part*min(max(0, *figure), most)
			}
		}
		count(&entry.Sampled, &entry.Busy, gpu.BusyMS, sampled)
		count(&entry.MemorySampled, &entry.MemoryBusy, gpu.MemoryBusyMS, sampled)
		count(&entry.Metered, &entry.Millijoules, gpu.Joules, sampled*maxJoulesPerMS)
	}
	if entry.Amounts != (Amounts{}) {
		t.Entries = append(t.Entries, entry)
	}
}

// timeWithin is what a member is billed for in a span that has passed.
func (m *member) timeWithin(span Span) (time int64) {
	for _, e := range m.Entries {
		if part, some := e.Clip(span); some {
			time += part.Time
		}
	}
	for _, running := range []meter{m.Own, m.Borrowed} {
		time += int64(running.GPUs) * max(0, span.To-max(span.From, running.Since))
	}
	return time
}

// measuredSpan trusts the node's clock only as far as it falls within the attempt.
func measuredSpan(e *event.AttemptMeasured, attempt Span) Span {
	span := Between(e.From, e.To)
	if span.To <= attempt.From || span.To > attempt.To {
		span = Span{attempt.To - (span.To - span.From), attempt.To}
	}
	return span.Within(attempt)
}
