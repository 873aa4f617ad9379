package ledger

import "slices"

// maxSkew is how far, in milliseconds, the agents' events may be ahead of a service's next before they are disbelieved.
const maxSkew = 60_000

// rewind takes back the time by which a node's clock ran ahead. Otherwise one such node would have every running job
// billed up to its time, and nobody billed until that came.
func (t *Tally) rewind(to int64) {
	t.Entries = before(t.Entries, to)
	t.Capacity.rewind(to)
	t.Down.rewind(to)
	for team, meters := range t.Unused {
		for i := range meters {
			meters[i].rewind(to)
		}
		t.Unused[team] = meters
	}
	for id, a := range t.Attempts {
		for node, m := range a.Members {
			m.flush(t.Now)
			// A member that has ended cannot make the time up again, so its report is left to [Tally.correct].
			if !slices.ContainsFunc(t.Reports, func(r report) bool { return r.Job == id && r.Node == node && !r.Start }) {
				m.Entries = before(m.Entries, to)
			}
			m.Own.rewind(to)
			m.Borrowed.rewind(to)
			a.Members[node] = m
		}
	}
	t.Now, t.Next, t.Rewound = to, to, to
}

func (m *meter) rewind(to int64) { m.Since = min(m.Since, to) }

// before cuts off what follows a time. What GPUs measured did happen, so that is moved instead.
func before(entries []Entry, end int64) (kept []Entry) {
	for _, e := range entries {
		if ahead := e.To - end; e.Kind == Measured && ahead > 0 {
			e.Span = Span{e.From - ahead, end}
		}
		if part, some := e.Clip(Span{0, end}); some {
			kept = append(kept, part)
		}
	}
	return kept
}
