package forensics

import (
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/pkg/model/waits"
	"github.com/allotproject/allot/services/chargeback/ledger"
)

// Run is what came of one attempt's GPU time.
type Run struct {
	api.Class
	Job        api.JobID
	Name, User string
	Ended      int64 // in Unix milliseconds
	Times
	Findings []Diagnosis
}

// Times are those of [api.EfficiencyRow], in the ledger's unit: thousandths of a GPU times milliseconds.
type Times struct {
	Waiting, Allocated, Measured, Productive, Startup, Preempted, Failed, Undiagnosed int64 `json:",omitempty"`
}

// Runs gathers what is known of each live job's attempt. The zero value is an empty log, and it survives as JSON.
type Runs struct{ Jobs map[api.JobID]*run }

type run struct {
	Times
	Model    string              `json:",omitempty"`
	Profiles map[string]*profile `json:",omitempty"` // by node
	// BilledLaunch says that the time before the command started is among the hours that it held.
	BilledLaunch bool `json:",omitempty"`

	// These outlast the attempt.
	WaitedBefore time.Duration `json:",omitempty"`
	Plateau      plateau       `json:",omitzero"`
}

// Fold sees each event just before the state does, with the ledger's entries for it, so that its hours are the bill's.
// It returns the run that the event ends, if any.
func (r *Runs) Fold(s *state.State, e event.Event, entries []ledger.Entry) *Run {
	for _, entry := range entries {
		if s.Running.Find(entry.Job) != nil {
			r.of(entry.Job).enter(entry)
		}
	}
	switch e := e.(type) {
	case *event.AttemptStarted:
		if job := s.Attempting(e.AttemptID); job != nil && !ledger.FromStart(e) {
			r.of(job.ID).BilledLaunch = true
		}
	case *event.AttemptMeasured:
		if job := s.Attempting(e.AttemptID); job != nil {
			r.of(job.ID).measure(job.Attempt, e)
		}
	case *event.CheckpointLost:
		if job := s.Attempting(e.AttemptID); job != nil {
			r.of(job.ID).Failed += int64(job.Amount()) * job.Kept.Milliseconds()
		}
	case *event.JobRequeued:
		if job := s.Attempting(e.AttemptID); job != nil {
			last := r.of(job.ID)
			r.Jobs[job.ID] = &run{WaitedBefore: job.Waited, Plateau: last.Plateau.resumed()}
			return last.conclude(job, e.Time, e.Cause, e.Lost.Std())
		}
	case *event.JobFinished:
		defer delete(r.Jobs, e.Job)
		if job := s.Running.Find(e.Job); job != nil {
			return r.of(job.ID).conclude(job, e.Time, event.Failure, lostOnFinish(job, e))
		}
	}
	return nil
}

// SoFar hands on the attempts that still run, given the ledger's entries that are not final.
func (r *Runs) SoFar(s *state.State, at time.Time, pending []ledger.Entry, found func(*Run)) {
	entries := map[api.JobID][]ledger.Entry{}
	for _, entry := range pending {
		entries[entry.Job] = append(entries[entry.Job], entry)
	}
	for _, job := range s.Running {
		var now run
		if known := r.Jobs[job.ID]; known != nil {
			now = *known
		}
		for _, entry := range entries[job.ID] {
			now.enter(entry)
		}
		if run := now.conclude(job, at, "", 0); run != nil {
			found(run)
		}
	}
}

func (r *Runs) of(id api.JobID) *run {
	if r.Jobs == nil {
		r.Jobs = map[api.JobID]*run{}
	}
	if r.Jobs[id] == nil {
		r.Jobs[id] = &run{}
	}
	return r.Jobs[id]
}

func (r *run) enter(entry ledger.Entry) {
	switch entry.Kind {
	case ledger.Billed, ledger.Credited:
		r.Allocated, r.Model = r.Allocated+entry.Time, entry.Model
	case ledger.Measured:
		r.Measured, r.Productive = r.Measured+entry.Sampled, r.Productive+entry.Busy
	}
}

func (r *run) measure(attempt *state.Attempt, e *event.AttemptMeasured) {
	for _, member := range attempt.Members {
		if member.Node != e.Node {
			continue
		}
		if r.Profiles == nil {
			r.Profiles = map[string]*profile{}
		}
		if r.Profiles[e.Node] == nil {
			r.Profiles[e.Node] = &profile{}
		}
		r.Profiles[e.Node].add(e, member.GPUs)
		r.Plateau.add(e)
	}
}

// lostOnFinish is the unsaved work of a job that failed. One that was stopped as idle had none, and one that
// checkpoints has saved it at its time limit.
func lostOnFinish(job *state.Job, e *event.JobFinished) time.Duration {
	a := job.Attempt
	if e.State != api.Failed || job.Replica != nil || a.Cause == event.Idle || a.Cause == event.TimeLimit && job.Checkpoint {
		return 0
	}
	return a.Unsaved(e.Time)
}

// conclude returns nil for a job without GPUs.
func (r *run) conclude(job *state.Job, at time.Time, cause event.Cause, lost time.Duration) *Run {
	if job.GPUs == 0 {
		return nil
	}
	a, gpus := job.Attempt, int64(job.Amount())
	out := &Run{Class: waits.ClassOf(job, r.Model), Job: job.ID, Name: job.Name, User: job.User, Ended: a.Until(at).UnixMilli(), Times: r.Times}
	out.Waiting = gpus * (job.Waited - r.WaitedBefore).Milliseconds()
	if gone := min(r.Allocated, gpus*lost.Milliseconds()); cause == event.Failure || cause == event.Fault {
		out.Failed += gone
	} else {
		out.Preempted = gone
	}
	if !a.Started.IsZero() && r.BilledLaunch {
		out.Startup = gpus * max(0, a.Started.Sub(a.Allocated).Milliseconds())
	}
	var parts []part
	for _, member := range a.Members {
		if p := r.Profiles[member.Node]; p != nil {
			out.Startup += int64(member.Held) * p.startup()
			parts = append(parts, part{member, p})
		}
	}
	out.Startup = min(out.Startup, r.Allocated)
	var enough bool
	if out.Findings, enough = diagnose(job, parts); !enough {
		out.Undiagnosed = r.Allocated
	}
	if flat, found := r.Plateau.diagnose(gpus); found {
		out.Findings = append(out.Findings, flat)
	}
	return out
}
