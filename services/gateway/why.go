package gateway

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/spec"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/pkg/model/waits"
	"github.com/allotproject/allot/services/solver/schedule"
)

func (g *gateway) why(_ context.Context, user string, request api.JobRequest) (why api.Explanation, err error) {
	var scratch *state.State
	var history string
	var parts []api.WaitPart
	g.runner.View(func(s *state.State) {
		var past *record
		if past, err = g.record(s, request.Job); err != nil {
			return
		}
		if job := s.Job(request.Job); job != nil && job.Attempt == nil && job.CancelledBy == "" {
			scratch = s.Clone()
		} else {
			why = explainPast(newViewer(s).showTo(user, past))
		}
		if parts = past.Waits; inside(&s.Config, user, past.User, past.Team) {
			history = past.LastRequeue
		}
		if job := s.Job(request.Job); job != nil {
			parts = g.history.Waits.SoFar(job, time.Now()).Parts
		}
	})
	if scratch != nil {
		why = explainWait(scratch, request.Job, time.Now().UTC())
	}
	if history != "" {
		why.Evidence = append(why.Evidence, history)
	}
	why.Waited, why.Waits = waits.Total(parts), parts
	return why, err
}

// preview explains a job as if it had just been admitted.
func (g *gateway) preview(_ context.Context, user string, job spec.JobFile) (api.Explanation, error) {
	var scratch *state.State
	g.runner.View(func(s *state.State) { scratch = s.Clone() })
	now := time.Now().UTC()
	terms, err := spec.Admit(scratch, user, job.JobSpec, now)
	admitted := &event.JobAdmitted{Header: event.Header{Time: now}, Answer: event.Answer{User: user}, Job: scratch.LastJob + 1, Terms: terms, Command: job.Command}
	if err = cmp.Or(err, scratch.Config.CheckProject("project", terms.Team, job.Project)); err == nil {
		g.runner.View(func(*state.State) { err = g.history.Sizing.Review(&scratch.Config, job.JobSpec, admitted) })
	}
	if err != nil {
		return api.Explanation{}, &api.Error{Code: api.CodeInvalid, Message: err.Error()}
	}
	warnings := append(spec.Warnings(scratch, terms, now), admitted.Advice...)
	scratch.Apply(admitted)
	why := explainWait(scratch, admitted.Job, now)
	why.Job, why.Warnings = 0, warnings
	return why, nil
}

// explainWait uses up its state. Working on a clone also keeps other questions from waiting for it.
func explainWait(scratch *state.State, id api.JobID, now time.Time) api.Explanation {
	scratch.Open(id)
	why := schedule.Decide(scratch, now).Explain(id)
	why.EstimatedStart = schedule.EstimateStart(scratch, id, now)
	return why
}

// explainPast describes a job that no longer waits.
func explainPast(job api.Job) api.Explanation {
	why := api.Explanation{Job: job.ID, State: job.State, Summary: job.Reason}
	switch job.State {
	case api.Running:
		why.Summary = "it has its GPUs, on " + strings.Join(job.Nodes, ", ")
	case api.Succeeded:
		why.Summary = "its command ended with status 0"
	}
	if job.Attempt > 0 {
		waited := api.Duration(job.Started.Sub(job.Submitted).Round(time.Millisecond))
		why.Evidence = []string{fmt.Sprintf("attempt %d started %s after the job was submitted", job.Attempt, waited)}
	}
	if job.Borrowing {
		why.Warnings = []string{"it runs on borrowed GPUs, which their owner may take back"}
	}
	for _, flag := range job.Flags {
		why.Warnings = append(why.Warnings, flag.Text)
	}
	return why
}
