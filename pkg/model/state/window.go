package state

import (
	"slices"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
)

// A window is wide while the queue is short, and once so many of its tasks have left it that more are likely to.
// So one round can start many of an array's tasks, and many arrays still take little memory.
const (
	narrowWindow = 8
	wideWindow   = 256
	shortQueue   = 2048
	// timedWindow covers as many jobs as the solver plans ahead for.
	timedWindow = 512
)

// LeastWindow is how many of an array's tasks have records of their own, however long the queue is.
func LeastWindow(t *event.Terms) int {
	if t.Deadline.IsZero() && t.EarliestStart.IsZero() {
		return narrowWindow
	}
	return timedWindow
}

// topUp fills a group's window.
func (s *State) topUp(g *Group) {
	least := max(LeastWindow(&g.Like.Terms), min(g.Passed, wideWindow))
	for g.Count > 0 && !g.Like.Doomed() && (g.Window < least || g.Window < wideWindow && len(s.Waiting) < shortQueue) {
		s.takeOut(g, g.Tasks[0].From)
		g.Window++
	}
}

func (s *State) takeOut(g *Group, id api.JobID) *Job {
	job := g.Task(id)
	s.Backlog.remove(g, id)
	s.Waiting.add(job)
	return job
}

// Open is [State.Job] for a job that is about to change: it gives a task of the backlog a record of its own.
// Outside the fold, it is only for a clone.
func (s *State) Open(id api.JobID) *Job {
	g := s.Backlog.Find(id)
	if g == nil {
		return s.Job(id)
	}
	job := s.takeOut(g, id)
	job.Task.Group = 0
	return job
}

// StandIn is the job in [State.Waiting] that waits as one does: itself or, for a task of the backlog, its window's last.
func (s *State) StandIn(job *Job) api.JobID {
	if s.Backlog.Find(job.ID) != nil {
		for _, task := range slices.Backward(s.Waiting.Within(s.Span(job.Task.Array))) {
			if task.Task.Group == job.Task.Group {
				return task.ID
			}
		}
	}
	return job.ID
}

// setApart ends a task's standing for its group, and lets the next one in.
func (s *State) setApart(job *Job) {
	g := s.Backlog.Behind(job)
	if job.Task.Group = 0; g != nil {
		g.Window, g.Passed = g.Window-1, g.Passed+1
		s.topUp(g)
	}
}

// alter changes the waiting jobs among some ids. The tasks that it finds in a group become a new group, together with
// those that it names of that one's window, so that changing a whole array leaves no more records than there were.
func (s *State) alter(ids []api.JobID, change func(job *Job, count int)) {
	named := SpansOf(ids)
	var groups []*Group
	moved := map[*Group][]api.JobID{}
	for id := range named.All() {
		if g := s.Backlog.Find(id); g != nil {
			if moved[g] == nil {
				groups = append(groups, g)
			}
			moved[g] = append(moved[g], id)
		}
	}
	var singles []*Job
	for id := range named.All() {
		if job := s.Waiting.Find(id); job == nil {
			continue
		} else if g := s.Backlog.Behind(job); moved[g] != nil {
			s.Waiting.remove(id)
			g.Window, moved[g] = g.Window-1, append(moved[g], id)
		} else {
			singles = append(singles, job)
		}
	}
	for _, g := range groups {
		heir := s.Backlog.add(g.Like, SpansOf(moved[g]))
		for id := range heir.Tasks.All() {
			if g.Tasks.Has(id) {
				s.Backlog.remove(g, id)
			}
		}
		change(&heir.Like, heir.Count)
		s.topUp(heir)
		s.topUp(g)
	}
	for _, job := range singles {
		change(job, 1)
		s.setApart(job)
	}
}

// eachWaiting calls do with the records of a job that waits, or of an array's waiting tasks, and how many each stands for.
func (s *State) eachWaiting(first api.JobID, do func(job *Job, count int)) {
	for _, job := range s.Waiting.Within(s.Span(first)) {
		do(job, 1)
	}
	for _, g := range s.Backlog.Of(first) {
		do(&g.Like, g.Count)
	}
}
