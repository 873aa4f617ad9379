package ledger

// maxSkew is how far, in milliseconds, the agents' events may be ahead of a service's next before they are disbelieved.
const maxSkew = 60_000

// rewind takes back the time by which a node's clock ran ahead. Otherwise one such node would have every running job
// billed up to its time, and nobody billed until that came.
func (t *Tally) rewind(to int64) {
	t.Now, t.Next, t.Entries = to, to, before(t.Entries, to)
	t.Capacity.rewind(to)
	t.Down.rewind(to)
	for team, meters := range t.Unused {
		for i := range meters {
			meters[i].rewind(to)
		}
		t.Unused[team] = meters
	}
	for _, a := range t.Attempts {
		a.Entries = before(a.Entries, to)
		for node, m := range a.Meters {
			m.rewind(to)
			a.Meters[node] = m
		}
	}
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
