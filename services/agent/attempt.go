package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/log/desk"
	"github.com/allotproject/allot/pkg/log/eventlog"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/services/agent/datacache"
	"github.com/allotproject/allot/services/agent/supervisor"
)

// attempt sees one assignment through, from wherever an earlier agent left it, to the report of its exit.
type attempt struct {
	agent      *agent
	assignment api.Assignment
	folder     supervisor.Folder
	lost       bool   // assigned before the node's folder existed
	allocation uint64 // the first that had it
	// work, job and service are set once briefed is closed.
	briefed     chan struct{}
	work        desk.Work
	job         *event.JobAdmitted
	env         []string      // that came with the job; allot's own variables override it
	service     *desk.Service // nil unless it is a replica
	ports       []string      // given to it by this agent
	part        part
	checkpoints checkpoints
	copies      []datacache.Local // parallel to its job's datasets
	started     bool
	warned      api.Warning // the latest that was seen; under the agent's lock

	traceparent string // of its scheduling, and then of its launch

	mu      sync.Mutex
	notice  *api.Notice // the latest
	noticed chan struct{}
}

func (a *agent) newAttempt(assignment api.Assignment, lost bool) *attempt {
	return &attempt{
		agent: a, assignment: assignment, lost: lost,
		folder: a.store.folder(event.Assigned(assignment)), noticed: make(chan struct{}, 1), briefed: make(chan struct{}),
	}
}

func (t *attempt) id() event.AttemptID { return event.Assigned(t.assignment) }

func (t *attempt) stop(notice api.Notice) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.notice = &notice
	select {
	case t.noticed <- struct{}{}:
	default:
	}
}

func (t *attempt) stopping() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.notice != nil
}

// latestNotice is nil while the attempt may run on.
func (t *attempt) latestNotice() *api.Notice {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.notice != nil && *t.notice == ownNotice {
		return &t.job.Notice
	}
	return t.notice
}

// run returns early only when ctx ends, which leaves the rest to the next agent.
func (t *attempt) run(ctx context.Context) {
	a := t.agent
	if hasMark(t.folder, exitMark) {
		return
	}
	var conn *supervisor.Conn
	err := a.Log.Retry(ctx, "taking up an attempt", func() (err error) {
		conn, err = t.takeUp(ctx)
		return err
	})
	output := &shipper{attempt: t, resumed: conn != nil || t.lost || t.folder.Ran()}

	var exit event.Exit
	switch {
	case desk.IsNotFound(err): // an earlier agent reported its exit, and had no time to note that
		setMark(t.folder, exitMark)
		return
	case err != nil:
		exit = fault(err.Error())
	case conn != nil:
		exit = t.follow(ctx, conn, output)
	case t.folder.Ran():
		exit = t.folder.Exit()
		t.reportMissed(ctx)
	default:
		exit = t.launch(ctx, output)
	}
	if ctx.Err() == nil {
		t.conclude(ctx, exit, output)
	}
}

// takeUp reads what the attempt is to run, and adopts its supervisor if it has one.
func (t *attempt) takeUp(ctx context.Context) (conn *supervisor.Conn, err error) {
	if t.job == nil {
		if err := t.brief(ctx); err != nil {
			return nil, err
		}
	}
	if conn, err = t.folder.Adopt(); !errors.Is(err, supervisor.ErrGone) {
		return conn, err
	}
	if t.folder.Ran() || t.stopping() {
		return nil, nil
	}
	if len(t.job.EnvNames) > 0 && t.work.Env == nil {
		return nil, eventlog.Permanent{Err: eventlog.ErrNoEnv}
	}
	for _, name := range t.job.EnvNames {
		t.env = append(t.env, name+"="+t.work.Env[name])
	}
	if array := t.job.Array; array.Count > 0 {
		t.env = append(t.env, fmt.Sprint("ALLOT_ARRAY_ID=", t.job.Job), fmt.Sprint("ALLOT_ARRAY_INDEX=", array.First+int(t.assignment.Job-t.job.Job)))
	}
	return nil, nil
}

// brief also learns whether another agent has taken over, so that the two do not both start the attempt.
func (t *attempt) brief(ctx context.Context) error {
	a := t.agent
	work, err := a.desk.Work(ctx, t.id(), t.allocation)
	switch {
	case desk.IsNotFound(err):
		return eventlog.Permanent{Err: err}
	case err != nil:
		return err
	case work.Agent != "" && work.Agent != a.reporter.fence.Instance:
		a.fail(errReplaced)
		return errReplaced
	case work.Stop != nil && !t.stopping():
		t.stop(*work.Stop)
	}
	t.work, t.job, t.service = work, work.Job, work.Service
	close(t.briefed)
	return nil
}

// reportMissed tells what an attempt did while no agent was there to see it.
func (t *attempt) reportMissed(ctx context.Context) {
	if !t.folder.Started().IsZero() {
		t.reportStarted(ctx)
		(&progress{attempt: t}).report(ctx)
	}
}

// conclude gives back all that the attempt had, and then reports its exit.
func (t *attempt) conclude(ctx context.Context, exit event.Exit, output *shipper) {
	a := t.agent
	exit.Shutdown = exit.Shutdown || exit.Stopped && a.askedToLeave()
	exit = t.letGo(exit)
	exit.Done = exit.Stopped && readProgress(t.folder) == 1
	t.traceExit(exit)
	t.releaseData()
	written := output.finish(ctx)
	if exit.Code != 0 || exit.Fault {
		a.devices.checkDisk()
	}
	e := &event.AttemptExited{OnNode: a.on(), AttemptID: t.id(), Exit: exit, OutputBytes: &written}
	t.report(ctx, exitMark, fact{e, &e.Age, cmp.Or(exit.At, time.Now())})
}

// letGo frees the attempt's GPUs, and adds to its exit what they have shown.
func (t *attempt) letGo(exit event.Exit) event.Exit {
	t.agent.daemons.leave(t.folder)
	judged := t.agent.devices.release(t.assignment, t.failIfOverrun(exit))
	if judged != exit {
		_ = t.folder.RecordExit(judged) // or the next agent judges again
	}
	return judged
}

// report appends a fact unless an earlier agent did. A crash in between repeats it, which the fold ignores.
func (t *attempt) report(ctx context.Context, mark string, fact fact) {
	if !hasMark(t.folder, mark) && t.agent.reporter.enqueueFact(fact).wait(ctx) == nil {
		setMark(t.folder, mark)
	}
}

func fault(detail string) event.Exit {
	return event.Exit{At: time.Now().UTC(), Fault: true, Detail: detail}
}
