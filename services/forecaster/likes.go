package forecaster

import (
	"cmp"

	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/policy"
	"github.com/allotproject/allot/internal/runner"
	"github.com/allotproject/allot/internal/state"
	"github.com/allotproject/allot/pkg/api"
)

// maxLikes is how many kinds of job are remembered at the least.
const maxLikes = 5000

// likes lends the counters that were measured of one job to its like, so that those can share from their start.
type likes struct {
	Of              map[api.JobID]event.Likeness // the live jobs that could share
	Recent, Earlier map[event.Likeness]api.Counters
}

func (l *likes) fold(s *state.State, e event.Event) {
	if l.Of == nil {
		l.Of, l.Recent = map[api.JobID]event.Likeness{}, map[event.Likeness]api.Counters{}
	}
	switch e := e.(type) {
	case *event.JobAdmitted:
		if s.Config.Sharing.Enabled && policy.Sharer(&e.Terms) {
			for id, like := e.Job, e.Likeness(); id <= e.Last(); id++ {
				l.Of[id] = like
			}
		}
	case *event.JobProfiled:
		if like, known := l.Of[e.Job]; known && e.Measured {
			l.learn(like, e.Counters)
		}
	case *event.JobFinished:
		delete(l.Of, e.Job)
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
		if counters := l.counters(l.Of[job.ID]); counters.Memory > 0 {
			d.Add(&event.JobProfiled{Job: job.ID, Counters: counters})
		}
	}
}
