package state

import (
	"cmp"
	"slices"
	"time"

	"github.com/allotproject/allot/pkg/api"
)

// Wait divides a job's waiting among the reasons that were logged for it.
type Wait struct {
	// Since is when the present part began, or zero while the job runs. Its Reason is empty until one is logged.
	Since  time.Time      `json:",omitzero"`
	Reason api.WaitReason `json:",omitempty"`
	// Parts is replaced, never changed.
	Parts []api.WaitPart `json:",omitempty"`
}

// Explain lets a wait's first reason reach back to its beginning, since that is logged only after a moment.
func (w *Wait) Explain(reason api.WaitReason, at time.Time) {
	if w.Reason != "" && w.Reason != reason {
		w.Turn(reason, at)
	}
	w.Reason = reason
}

// Turn ends the present part and begins another. Writers' clocks differ, so an event never turns the time back.
func (w *Wait) Turn(next api.WaitReason, at time.Time) {
	if spent := api.Duration(at.Sub(w.Since)); spent > 0 {
		if !w.Since.IsZero() {
			w.add(cmp.Or(w.Reason, api.WaitScheduling), spent)
		}
		w.Since = at
	}
	w.Reason = next
}

func (w *Wait) add(reason api.WaitReason, spent api.Duration) {
	w.Parts = slices.Clone(w.Parts)
	if part := find(w.Parts, func(p *api.WaitPart) bool { return p.Reason == reason }); part != nil {
		part.Time += spent
	} else {
		w.Parts = append(w.Parts, api.WaitPart{Reason: reason, Time: spent})
	}
}
