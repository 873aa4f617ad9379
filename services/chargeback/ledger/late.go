package ledger

import (
	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
)

// report is word of a member's start or end, which comes after the fact: by milliseconds, or by a whole outage.
// Its meters ran from its allocation until that word came, so the time outside its run is taken back.
type report struct {
	Job     api.JobID
	Node    string
	Start   bool `json:",omitempty"`
	At, Age int64
	// Rest is what the time that is taken back counts as.
	Rest Kind `json:",omitempty"`
}

// FromStart reports whether an event is of a format in which a bill runs from the command's start. In the earlier
// ones a start has no age, and the bill runs from the allocation.
func FromStart(e event.Event) bool { return e.Head().Version >= 3 }

// live finds an attempt's member on a node, unless that has ended.
func live(s *state.State, id event.AttemptID, node string) *state.Member {
	if job := s.Attempting(id); job != nil {
		return job.Attempt.Live(node)
	}
	return nil
}

// noteStart passes over a start that an agent repeats.
func (t *Tally) noteStart(s *state.State, e *event.AttemptStarted) {
	if m := live(s, e.AttemptID, e.Node); m != nil && !m.Started && FromStart(e) {
		t.Reports = append(t.Reports, report{Job: e.Job, Node: e.Node, Start: true, At: t.Now, Age: max(0, e.Age.Std().Milliseconds())})
	}
}

func (t *Tally) noteExit(s *state.State, e *event.AttemptExited) {
	if live(s, e.AttemptID, e.Node) != nil && FromStart(e) {
		t.Reports = append(t.Reports, report{Job: e.Job, Node: e.Node, At: t.Now, Age: max(0, e.Age.Std().Milliseconds()), Rest: rest(s, e.Node, &e.Exit)})
	}
}

// rest is down where no other job could have had the GPUs.
func rest(s *state.State, node string, exit *event.Exit) Kind {
	if exit != nil && exit.Fault || !s.Nodes.Find(node).TakesWork() {
		return Down
	}
	return idle
}

// spareUnstarted takes back all the time of the members that never ran, as an event concludes their attempt.
func (t *Tally) spareUnstarted(s *state.State, job *state.Job, e event.Event) {
	for _, m := range job.Attempt.Members {
		if FromStart(e) && !m.Started {
			t.takeBack(s, job.ID, m.Node, Span{0, never}, rest(s, m.Node, m.Exit))
		}
	}
}

func (t *Tally) noteLoss(s *state.State, e *event.NodeJudged) {
	node := s.Nodes.Find(e.Node)
	if node == nil || e.State != api.NodeLost || e.SilentSince.IsZero() {
		return
	}
	for _, hold := range node.Holds {
		if id := event.Assigned(hold); live(s, id, e.Node) != nil {
			silence := s.Attempting(id).Attempt.Silence(e).Std()
			t.takeBack(s, id.Job, e.Node, Span{e.Time.Add(-silence).UnixMilli(), never}, Down)
		}
	}
}

// correct takes back what the reports show not to have run. It comes before a service's event, which may conclude a job.
//
// A report can be ahead of the meters after a rewind. Either its clock was wrong, or the event that caused the rewind was
// held up on its way, as through an outage. An event that was surely decided later tells which.
func (t *Tally) correct(s *state.State, concluded api.JobID) {
	var doubted []report
	for _, r := range t.Reports {
		switch ahead := r.At-t.Now > maxSkew; {
		case ahead && r.Job != concluded && t.Now-t.Rewound <= maxSkew:
			doubted = append(doubted, r)
		case ahead && r.Start: // its allocation has to stand in
		case ahead:
			t.takeBack(s, r.Job, r.Node, Span{max(0, t.Rewound-r.Age), never}, r.Rest)
		case r.Start:
			t.takeBack(s, r.Job, r.Node, Span{0, max(0, r.At-r.Age)}, r.Rest)
		default:
			t.takeBack(s, r.Job, r.Node, Span{max(0, r.At-r.Age), never}, r.Rest)
		}
	}
	t.Reports = doubted
}

// concludes is zero for an event that ends no attempt.
func concludes(e event.Event) api.JobID {
	switch e := e.(type) {
	case *event.JobRequeued:
		return e.Job
	case *event.JobFinished:
		return e.Job
	}
	return 0
}

// takeBack removes a span from the bill of a member, whose attempt is not concluded yet.
func (t *Tally) takeBack(s *state.State, id api.JobID, node string, span Span, as Kind) {
	a := t.Attempts[id]
	if a == nil { // no time has passed since its allocation
		return
	}
	m := a.Members[node]
	m.flush(t.Now)
	kept, unused := split(m.Entries, span)
	m.Entries = kept
	a.Members[node] = m
	t.credit(s, a.named(id, unused), as)
}
