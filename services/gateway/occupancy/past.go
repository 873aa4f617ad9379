// Package occupancy works out the grid that the console shows: who had each GPU, and who is planned to.
package occupancy

import (
	"slices"
	"sort"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/quota"
	"github.com/allotproject/allot/pkg/model/state"
)

// The past is kept for MaxSpan, or as far back as maxStretches reach.
const (
	MaxSpan      = 7 * 24 * time.Hour
	maxStretches = 100_000
)

// stretch is some GPUs of a node, held on one footing for a time.
type stretch struct {
	Node string
	GPUs []int
	// A Part, from an Offset, is set where it has less than its one GPU. A Guest adds nothing to its GPU's use.
	Offset, Part event.Milli `json:",omitempty"`
	Guest        bool        `json:",omitempty"`
	Hosts        api.JobID   `json:",omitempty"` // its latest guest

	Job        api.JobID
	Name, Team string
	Use        api.Use // empty until it has been judged
	From, To   int64   // in Unix milliseconds
}

// Past is the fold. The zero value is an empty log, and it survives as JSON.
type Past struct {
	Began time.Time
	Open  map[api.JobID][]stretch
	Ended []stretch // in the order of their ends
	// Who borrows was last judged at this time, and at this revision of the state.
	Judged   time.Time
	Revision uint64
}

// Fold sees each event just before the state does. The present only spares it work on what is too old to show.
func (p *Past) Fold(s *state.State, e event.Event, present time.Time) {
	at := e.Head().Time
	if p.Open == nil {
		p.Began, p.Open = at, map[api.JobID][]stretch{}
	}
	if p.Revision != s.Revision && at.Sub(p.Judged) >= time.Second && at.Sub(s.Time) >= 10*time.Millisecond && present.Sub(at) < MaxSpan {
		p.judge(s)
		p.Judged = at
	}
	switch e := e.(type) {
	case *event.Allocation:
		if node := s.Nodes.Find(e.Node); node != nil {
			p.allocate(node, e)
		}
	case *event.AttemptExited:
		if job := s.Running.Find(e.Job); job == nil || job.Attempts == e.Attempt {
			p.end(e.Job, e.Node, at.Add(-e.Age.Std()))
		}
	case *event.JobRequeued:
		p.conclude(s, e.Job, at)
	case *event.JobFinished:
		p.conclude(s, e.Job, at)
	}
}

// conclude ends what no exit has, as on a lost node.
func (p *Past) conclude(s *state.State, id api.JobID, at time.Time) {
	if job := s.Running.Find(id); job != nil {
		at = job.Attempt.Until(at)
	}
	p.end(id, "", at)
}

func (p *Past) allocate(node *state.Node, e *event.Allocation) {
	for _, a := range e.Assignments {
		same := func(old api.Assignment) bool { return event.Assigned(old) == event.Assigned(a) }
		if len(a.GPUs) == 0 || slices.ContainsFunc(node.Allocated, same) {
			continue
		}
		t := stretch{Node: node.Name, Job: a.Job, Name: a.Name, Team: a.Team, From: e.Time.UnixMilli(), Part: event.Milli(a.Slice.Milli)}
		for i, device := range node.Devices {
			if slices.Contains(a.GPUs, device.UUID) {
				t.GPUs = append(t.GPUs, i)
			}
		}
		if a.Joins != 0 {
			p.join(&t, a.Joins)
		} else if t.Part > 0 {
			t.Offset = p.makeRoom(t, e)
		}
		p.Open[a.Job] = append(p.Open[a.Job], t)
	}
}

// end closes a job's stretches on a node, or on all.
func (p *Past) end(id api.JobID, node string, at time.Time) {
	p.Open[id] = slices.DeleteFunc(p.Open[id], func(t stretch) bool {
		if node != "" && t.Node != node {
			return false
		}
		p.keep(t, at)
		p.leave(t, at)
		return true
	})
	if len(p.Open[id]) == 0 {
		delete(p.Open, id)
	}
}

func (p *Past) keep(t stretch, until time.Time) {
	for len(p.Ended) >= maxStretches || len(p.Ended) > 0 && p.Ended[0].To < until.Add(-MaxSpan).UnixMilli() {
		p.Ended = p.Ended[1:]
	}
	t.To = max(t.From, until.UnixMilli())
	p.Ended = slices.Insert(p.Ended, sort.Search(len(p.Ended), func(i int) bool { return p.Ended[i].To > t.To }), t)
}

// cut ends an open stretch and begins its successor.
func (p *Past) cut(t *stretch, at time.Time) {
	p.keep(*t, at)
	t.From = max(t.From, at.UnixMilli())
}

// judge cuts a stretch where its job began or ceased to borrow.
func (p *Past) judge(s *state.State) {
	p.Revision = s.Revision
	standing := quota.NewStanding(s, s.Time)
	for _, job := range s.Running {
		use := api.UseGuaranteed
		if standing.Borrowing(job.ID) {
			use = api.UseBorrowed
		}
		for i := range p.Open[job.ID] {
			t := &p.Open[job.ID][i]
			if t.Use == use || job.Attempt.Ending() { // which the standing leaves out
				continue
			}
			if t.Use != "" {
				p.cut(t, s.Time)
			}
			t.Use = use
		}
	}
}
