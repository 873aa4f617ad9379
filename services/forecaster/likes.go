package forecaster

import (
	"cmp"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/runner"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/rules"
	"github.com/allotproject/allot/pkg/model/state"
)

// maxLikes is how many kinds of job are remembered at the least.
const maxLikes = 5000

// likes lends the counters that were measured of one job to its like, so that those can share from their start.
type likes struct {
	Of              map[api.JobID]event.Likeness // of the live jobs that could share, by submission
	Recent, Earlier map[event.Likeness]api.Counters
}

func (l *likes) fold(s *state.State, e event.Event) {
	if l.Of == nil {
		l.Of, l.Recent = map[api.JobID]event.Likeness{}, map[event.Likeness]api.Counters{}
	}
	switch e := e.(type) {
	case *event.JobAdmitted:
		if s.Config.Sharing.Enabled && rules.Sharer(&e.Terms) {
			l.Of[e.Job] = e.Likeness()
		}
	case *event.JobProfiled:
		if job := s.Job(e.Job); job != nil && e.Measured {
			if like, known := l.Of[job.Submission()]; known {
				l.learn(like, e.Counters)
			}
		}
	case *event.JobFinished:
		if job := s.Job(e.Job); job != nil && s.Sibling(job) == 0 {
			delete(l.Of, job.Submission())
		}
	}
}

func (l *likes) counters(like event.Likeness) api.Counters {
	return cmp.Or(l.Recent[like], l.Earlier[like])
}

// learn keeps the most memory that any of them took, since too little would crash a pair.
func (l *likes) learn(like event.Likeness, counters api.Counters) {
	counters.Memory = max(counters.Memory, l.counters(like).Memory)
	if len(l.Recent) == maxLikes {
		l.Recent, l.Earlier = map[event.Likeness]api.Counters{}, l.Recent
	}
	l.Recent[like] = counters
}

func (l *likes) decide(d *runner.Decision, s *state.State) {
	for _, job := range s.Waiting {
		if job.Counters.Memory > 0 || d.Full() {
			continue
		}
		if counters := l.counters(l.Of[job.Submission()]); counters.Memory > 0 {
			d.Add(&event.JobProfiled{Job: job.ID, Counters: counters})
		}
	}
}
