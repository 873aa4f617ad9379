// Package forensics says where jobs' time went: what they waited for, and what they did with their GPUs.
// Its folds are pure, and give out a record once nothing can change it. Its reports add such records up.
package forensics

import (
	"cmp"
	"slices"
	"time"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

// Waits divides each live job's wait among the reasons that were logged for it. A job to which nothing has happened
// yet has no entry. The zero value is an empty log, and it survives as JSON.
type Waits struct{ Jobs map[api.JobID]*wait }

type wait struct {
	// Since is when the present part began, or zero while the job runs. Its Reason is empty until one is logged.
	Since   time.Time      `json:",omitzero"`
	Reason  api.WaitReason `json:",omitempty"`
	Parts   []api.WaitPart `json:",omitempty"`
	Started bool           `json:",omitempty"`
	Model   string         `json:",omitempty"`
}

// Outcome is how far a job got.
type Outcome uint8

// The outcomes.
const (
	Started Outcome = iota
	Waiting
	Abandoned
	Rejected
)

// Stay is all of one job's waiting, before its first attempt and between the others.
type Stay struct {
	api.Class
	Job       api.JobID
	User      string
	Submitted int64 // in Unix milliseconds
	Outcome   Outcome
	Parts     []api.WaitPart // longest first
	Refusal   string
}

// Fold sees each event just before the state does. It returns the stay that the event ends, if any.
func (w *Waits) Fold(s *state.State, e event.Event) *Stay {
	switch e := e.(type) {
	case *event.JobRejected:
		class := api.Class{Team: e.Team, Kind: e.Kind, Tier: e.Tier}
		return &Stay{Class: class, User: e.User, Submitted: e.Time.UnixMilli(), Outcome: Rejected, Refusal: e.Reason}
	case *event.JobWaiting:
		if job := s.Waiting.Find(e.Job); job != nil {
			w.of(job).explain(e.Reason, e.Time)
		}
	case *event.Allocation:
		w.allocate(s, e)
	case *event.AttemptStarted:
		if job := s.Attempting(e.AttemptID); job != nil && job.Attempt.Started.IsZero() {
			now := w.of(job)
			now.turn("", e.Time)
			now.Since, now.Started = time.Time{}, true
		}
	case *event.JobRequeued:
		if job := s.Attempting(e.AttemptID); job != nil {
			w.of(job).turn("", e.Time)
		}
	case *event.JobFinished:
		return w.finish(s.Job(e.Job), e.Time)
	}
	return nil
}

func (w *Waits) of(job *state.Job) *wait {
	if w.Jobs == nil {
		w.Jobs = map[api.JobID]*wait{}
	}
	if w.Jobs[job.ID] == nil {
		w.Jobs[job.ID] = &wait{Since: job.Submitted}
	}
	return w.Jobs[job.ID]
}

func (w *Waits) allocate(s *state.State, e *event.Allocation) {
	for _, a := range e.Assignments {
		if job := s.Starting(a); job != nil {
			now := w.of(job)
			now.turn(api.WaitLaunch, e.Time)
			if node := s.Nodes.Find(e.Node); node != nil && len(a.GPUs) > 0 {
				now.Model = node.Model()
			}
		}
	}
}

// finish gives out no stay for a replica, which nobody waits for.
func (w *Waits) finish(job *state.Job, at time.Time) *Stay {
	if job == nil {
		return nil
	}
	stay := w.SoFar(job, at)
	if delete(w.Jobs, job.ID); job.Replica != nil {
		return nil
	}
	if stay.Outcome == Waiting {
		stay.Outcome = Abandoned
	}
	return &stay
}

// SoFar is a live job's stay up to a time.
func (w *Waits) SoFar(job *state.Job, at time.Time) Stay {
	now := wait{Since: job.Submitted}
	if known := w.Jobs[job.ID]; known != nil {
		now = *known
		now.Parts = slices.Clone(now.Parts)
	}
	now.turn("", at)
	slices.SortStableFunc(now.Parts, func(a, b api.WaitPart) int { return cmp.Compare(b.Time, a.Time) })
	stay := Stay{Class: classOf(job, now.Model), Job: job.ID, User: job.User, Submitted: job.Submitted.UnixMilli(), Parts: now.Parts}
	if !now.Started {
		stay.Outcome = Waiting
	}
	return stay
}

func classOf(job *state.Job, model string) api.Class {
	if model == "" && len(job.GPUModels) == 1 {
		model = job.GPUModels[0]
	}
	return api.Class{Team: job.Team, Kind: job.Kind, Tier: job.Tier, Model: model}
}

// explain lets a wait's first reason reach back to its beginning, since that is logged only after a moment.
func (w *wait) explain(reason api.WaitReason, at time.Time) {
	if w.Reason != "" {
		w.turn(reason, at)
	}
	w.Reason = reason
}

// turn ends the present part and begins another. Writers' clocks differ, so an event never turns the time back.
func (w *wait) turn(next api.WaitReason, at time.Time) {
	if spent := api.Duration(at.Sub(w.Since)); spent > 0 {
		if !w.Since.IsZero() {
			w.add(cmp.Or(w.Reason, api.WaitScheduling), spent)
		}
		w.Since = at
	}
	w.Reason = next
}

func (w *wait) add(reason api.WaitReason, spent api.Duration) {
	if i := slices.IndexFunc(w.Parts, func(p api.WaitPart) bool { return p.Reason == reason }); i >= 0 {
		w.Parts[i].Time += spent
	} else {
		w.Parts = append(w.Parts, api.WaitPart{Reason: reason, Time: spent})
	}
}

// Total adds up parts.
func Total(parts []api.WaitPart) (total api.Duration) {
	for _, part := range parts {
		total += part.Time
	}
	return total
}

// Imposed is the wait that the job did not ask for.
func (s *Stay) Imposed() (total api.Duration) {
	for _, part := range s.Parts {
		switch part.Reason {
		case api.WaitHeld, api.WaitDependency, api.WaitEarliestStart, api.WaitThrottle:
		default:
			total += part.Time
		}
	}
	return total
}
