package agent

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/allotproject/allot/internal/datacache"
	"github.com/allotproject/allot/internal/event"
	"github.com/allotproject/allot/internal/supervisor"
	"github.com/allotproject/allot/pkg/api"
)

// attempt sees one assignment through, from wherever an earlier agent left it, to the report of its exit.
type attempt struct {
	agent      *agent
	assignment api.Assignment
	folder     supervisor.Folder
	lost       bool // assigned before the node's folder existed
	job        *event.JobAdmitted
	env        []string         // that came with the job; allot's own variables override it
	service    *api.ServiceSpec // nil unless it is a replica
	ports      []string         // given to it by this agent
	part       part
	copies     []datacache.Local // parallel to its job's datasets
	started    bool
	warned     api.Warning // the latest that was seen; under the agent's lock

	traceparent string // of its scheduling, and then of its launch

	mu      sync.Mutex
	notice  *api.Notice // the latest
	noticed chan struct{}
}

func (a *agent) newAttempt(assignment api.Assignment, lost bool) *attempt {
	return &attempt{
		agent: a, assignment: assignment, lost: lost,
		folder: a.store.folder(event.Assigned(assignment)), noticed: make(chan struct{}, 1),
	}
}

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
	a, id := t.agent, event.Assigned(t.assignment)
	if reported(t.folder, exitMark) {
		return
	}
	var conn *supervisor.Conn
	err := a.Log.Retry(ctx, "taking up an attempt", func() (err error) {
		if replaced, err := a.reporter.replaced(ctx); err != nil {
			return err
		} else if replaced {
			a.fail(errReplaced)
			return errReplaced
		}
		if t.job, t.service, err = a.Log.Admission(ctx, t.assignment.Admitted); err != nil {
			return err
		}
		if conn, err = t.folder.Adopt(); errors.Is(err, supervisor.ErrGone) {
			if err = nil; !t.folder.Ran() && t.latestNotice() == nil {
				t.env, err = t.jobEnvironment(ctx)
			}
		}
		return err
	})
	output := &shipper{log: a.Log, node: a.Name, rank: t.assignment.Gang.Rank, id: id, folder: t.folder, resumed: conn != nil || t.folder.Ran()}

	var exit event.Exit
	switch {
	case err != nil:
		exit = fault(err.Error())
	case conn != nil:
		exit = t.follow(ctx, conn, output)
	case t.folder.Ran():
		exit = t.folder.Exit()
	default:
		exit = t.launch(ctx, output)
	}
	if ctx.Err() != nil {
		return
	}
	exit.Shutdown = exit.Shutdown || exit.Stopped && a.askedToLeave()
	exit = t.letGo(exit)
	t.traceExit(exit)
	t.releaseData()
	output.finish(ctx)
	if exit.Code != 0 || exit.Fault {
		a.devices.checkDisk()
	}
	t.report(ctx, exitMark, &event.AttemptExited{OnNode: event.OnNode{Node: a.Name}, AttemptID: id, Exit: exit})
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

func (t *attempt) launch(ctx context.Context, output *shipper) (exit event.Exit) {
	err := os.MkdirAll(string(t.folder), 0o700)
	switch {
	case err != nil:
		return supervisor.ExitFor(err)
	case t.lost:
		exit = fault("the node has lost its record of the attempt")
	case t.latestNotice() != nil:
		exit = event.Exit{At: time.Now().UTC(), Stopped: true, Detail: "stopped before it started"}
	case !t.takeData(ctx, &exit):
		if ctx.Err() != nil {
			return exit // the next agent starts it
		}
	default:
		h, err := t.agent.devices.claim(t.assignment)
		if err != nil {
			exit = fault(err.Error())
			break
		}
		defer t.releasePorts()
		defer func() {
			if exit.Fault && !t.started {
				t.agent.devices.couldNotStart(t.assignment.Job, exit)
			}
		}()
		conn, err := t.startTraced(h)
		if err == nil {
			return t.follow(ctx, conn, output)
		}
		if ctx.Err() != nil {
			return exit // the next agent starts it
		}
		exit = supervisor.ExitFor(err)
	}
	if err := t.folder.RecordExit(exit); err != nil {
		t.agent.Logger.Warn("could not record an exit", "job", t.assignment.Job, "error", err)
	}
	return exit
}

// follow passes on notices and output until the supervisor is gone. Nothing here waits for the server,
// so that a notice gets through even when that is down.
func (t *attempt) follow(ctx context.Context, conn *supervisor.Conn, output *shipper) event.Exit {
	defer conn.Close()
	var helpers sync.WaitGroup
	defer helpers.Wait()
	helpers.Go(func() { output.follow(ctx, conn.Gone) })
	helpers.Go(func() {
		t.reportStart(ctx, conn)
		if t.service != nil {
			t.probe(ctx, conn.Gone)
		} else {
			(&progress{attempt: t}).follow(ctx, conn.Gone)
		}
	})
	for {
		select {
		case <-t.noticed:
			conn.Stop(*t.latestNotice())
		case <-conn.Gone:
			return t.folder.Exit()
		case <-ctx.Done():
			return event.Exit{}
		}
	}
}

func (t *attempt) reportStart(ctx context.Context, conn *supervisor.Conn) {
	select {
	case <-conn.Started:
	case <-conn.Gone:
	case <-ctx.Done():
	}
	select {
	case <-conn.Started:
		t.started = true
		t.agent.devices.started()
		t.agent.devices.beginMeasuring(t)
		t.report(ctx, startMark, &event.AttemptStarted{OnNode: event.OnNode{Node: t.agent.Name}, AttemptID: event.Assigned(t.assignment)})
	default:
	}
}

// report appends a fact unless an earlier agent did. A crash in between repeats it, which the fold ignores.
func (t *attempt) report(ctx context.Context, mark string, fact event.Event) {
	if !reported(t.folder, mark) && t.agent.reporter.enqueue(fact).wait(ctx) == nil {
		markReported(t.folder, mark)
	}
}

func fault(detail string) event.Exit {
	return event.Exit{At: time.Now().UTC(), Fault: true, Detail: detail}
}
