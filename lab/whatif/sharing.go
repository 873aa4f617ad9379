package whatif

import (
	"cmp"
	"time"

	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
)

// spell is a time for which a job shared its GPU, at one speed. It has no end while it lasts.
type spell struct {
	Period
	beside state.Sharing
}

// speed is taken to be full if it was never measured.
func (s spell) speed() float64 { return float64(cmp.Or(s.beside.Permille, 1000)) / 1000 }

// followPairs sees the pairs that an event has made, measured or ended.
func (h *History) followPairs(e event.Event, now time.Time) {
	if allocation, ok := e.(*event.Allocation); ok {
		for _, a := range allocation.Assignments {
			if guest, host := h.live(a.Job), h.live(a.Joins); guest != nil && host != nil {
				h.paired[guest], h.paired[host] = true, true
			}
		}
	}
	for r := range h.paired {
		var beside state.Sharing
		if r.finished.IsZero() && r.job.Attempt != nil {
			beside = r.job.Attempt.Sharing
		}
		if r.share(beside, now); beside.With == 0 {
			delete(h.paired, r)
		}
	}
}

// share notes how a job fares from now on. A pair's first measured speed holds from its start.
func (r *record) share(beside state.Sharing, now time.Time) {
	if n := len(r.spells); n > 0 && r.spells[n-1].To.IsZero() {
		last := &r.spells[n-1]
		if last.beside.With == beside.With && cmp.Or(last.beside.Permille, beside.Permille) == beside.Permille {
			last.beside = beside
			return
		}
		last.To = now
	}
	if beside.With != 0 {
		r.spells = append(r.spells, spell{Period{From: now}, beside})
	}
}

// pieces cuts a part of a run into the spells in it, and the times alone between them.
func (r *record) pieces(p Period) (pieces []spell) {
	for _, s := range r.spells {
		if s.Period = (Period{s.From, cmp.Or(s.To, p.To)}).within(p); s.Length() > 0 {
			pieces, p.From = append(pieces, spell{Period: Period{p.From, s.From}}, s), s.To
		}
	}
	return append(pieces, spell{Period: p})
}
