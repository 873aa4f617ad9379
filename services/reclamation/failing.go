package reclamation

import (
	"fmt"
	"slices"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/runner"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/pkg/text/instant"
)

const (
	// A node is cordoned once so many jobs in a row have failed there, each within soon of its start.
	failuresInRow = 5
	soon          = time.Minute
	// One user's failures count for at most this many, unless the very same jobs then work elsewhere.
	// Small jobs are packed onto one node, so two users who debug at once often meet there.
	mostPerUser = 2
	// keptPerUser bounds a streak, and failureMemory its age.
	keptPerUser   = 2 * failuresInRow
	failureMemory = 24 * time.Hour
)

// record is how jobs have fared on the nodes. It is folded from the log.
type record struct {
	// Streaks are the quick failures on each node since a job last worked there.
	Streaks map[string][]failure
	// Worked is when a job of each user last did.
	Worked map[string]time.Time
	// Spoke is when each node's agent last logged something.
	Spoke map[string]time.Time
}

type failure struct {
	Job  api.JobID
	User string
	At   time.Time
	// Cleared says that the job has since worked on another node.
	Cleared bool
}

// Memory implements [runner.Folder].
func (c *core) Memory() any { return &c.record }

// Fold implements [runner.Folder].
func (c *core) Fold(s *state.State, e event.Event) {
	if node, byAgent := e.Head().Writer.Node(); byAgent {
		c.record.Spoke[node] = e.Head().Time
	}
	switch e := e.(type) {
	case *event.AttemptExited:
		// A made-up node cannot be at fault.
		if job := s.Running.Find(e.Job); job != nil && job.Attempts == e.Attempt && !simulated(s.Nodes.Find(e.Node)) {
			c.record.note(job, e)
		}
	case *event.NodeSuspected:
		delete(c.record.Streaks, e.Node)
	case *event.NodeCordoned:
		delete(c.record.Streaks, e.Node)
	}
}

func simulated(node *state.Node) bool { return node == nil || node.Simulated }

// note passes over gangs, whose first member to fail is often not the one at fault, and over replicas.
func (r *record) note(job *state.Job, e *event.AttemptExited) {
	switch cause := e.Cause(); {
	case cause == "" || job.Attempt.Ran(job.Attempt.Dated(e.Time, e.Age)) > soon:
		delete(r.Streaks, e.Node)
		r.Worked[job.User] = e.Time
		if job.Retried > 0 {
			r.clear(job.ID)
		}
	case cause == event.Failure && !job.Attempt.Ending() && len(job.Attempt.Members) == 1 && job.Replica == nil:
		streak := slices.DeleteFunc(r.Streaks[e.Node], func(f failure) bool { return f.Job == job.ID || e.Time.Sub(f.At) > failureMemory })
		if theirs := slices.IndexFunc(streak, func(f failure) bool { return f.User == job.User && !f.Cleared }); theirs >= 0 && countOf(streak, job.User) >= keptPerUser {
			streak = slices.Delete(streak, theirs, theirs+1)
		}
		r.Streaks[e.Node] = append(streak, failure{Job: job.ID, User: job.User, At: e.Time})
	}
}

func (r *record) clear(id api.JobID) {
	for _, streak := range r.Streaks {
		for i := range streak {
			streak[i].Cleared = streak[i].Cleared || streak[i].Job == id
		}
	}
}

// countOf is a user's failures that may be their own doing.
func countOf(streak []failure, user string) (count int) {
	for _, f := range streak {
		if f.User == user && !f.Cleared {
			count++
		}
	}
	return count
}

// lastSound is when the latest job started that still runs on a node, and has outlived a quick failure.
func lastSound(s *state.State, node *state.Node, now time.Time) (started time.Time) {
	for _, hold := range node.Holds {
		if job := s.Working(hold); job != nil && job.Attempt.Ran(now) > soon {
			started = instant.Latest(started, job.Attempt.Started)
		}
	}
	return started
}

// against lists the failures after a time that speak against a node.
func (r *record) against(node string, after time.Time) (jobs []api.JobID) {
	streak := slices.DeleteFunc(slices.Clone(r.Streaks[node]), func(f failure) bool { return !f.At.After(after) })
	for i, f := range streak {
		if f.Cleared || countOf(streak[:i], f.User) < mostPerUser && !r.failsAnywhere(f, node) {
			jobs = append(jobs, f.Job)
		}
	}
	return jobs
}

// failsAnywhere reports whether a user's jobs fail on another node too, and none has worked since this one failed.
func (r *record) failsAnywhere(f failure, node string) bool {
	if r.Worked[f.User].After(f.At) {
		return false
	}
	for other, streak := range r.Streaks {
		if other != node && countOf(streak, f.User) > 0 {
			return true
		}
	}
	return false
}

// suspect cordons one failing node, if the cluster can spare another.
func (r *record) suspect(d *runner.Decision, s *state.State, now time.Time) {
	if len(r.Streaks) == 0 || s.Config.Scheduling.KeepFailingNodes || d.Full() || !canSpareNode(s) {
		return
	}
	for _, node := range s.Nodes {
		if len(r.Streaks[node.Name]) < failuresInRow || node.Closure("") != nil {
			continue
		}
		if jobs := r.against(node.Name, instant.Latest(lastSound(s, node, now), now.Add(-failureMemory))); len(jobs) >= failuresInRow {
			reason := fmt.Sprintf("jobs %v failed there in a row, each within %s of its start", jobs[len(jobs)-failuresInRow:], api.Duration(soon))
			d.Add(&event.NodeSuspected{Node: node.Name, Reason: reason})
			return
		}
	}
}

// canSpareNode allows a tenth of the nodes, or one of at least four. Where more fail, the cause is hardly theirs.
func canSpareNode(s *state.State) bool {
	present, cordoned := 0, 0
	for _, node := range s.Nodes {
		if !node.Present() {
			continue
		}
		if present++; slices.ContainsFunc(node.Closures, func(c api.Closure) bool { return c.By == "" }) {
			cordoned++
		}
	}
	return cordoned < max(present/10, min(1, present/4))
}
