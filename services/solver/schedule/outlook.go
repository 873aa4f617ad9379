package schedule

import (
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/rules"
	"github.com/allotproject/allot/pkg/model/state"
	"github.com/allotproject/allot/services/solver/planner"
)

// outlookJobs bounds the head of the queue that is laid out ahead.
const outlookJobs = 1000

// Outlook is the next day if runtimes are as guessed and nothing arrives or is displaced.
// It holds no part of the state, so it can be solved at leisure.
type Outlook struct {
	now     time.Time
	line    timeline
	problem planner.Problem
	nodes   []string
	holders []api.PlannedJob // parallel to the holds
	jobs    []api.JobID
}

// NewOutlook lays out what runs, then the reservations, and then the queue in its order.
func NewOutlook(s *state.State, now time.Time) *Outlook { return newOutlook(s, now, nextDay(now)) }

// NewOutlookOver is [NewOutlook] for another horizon, in as many steps.
func NewOutlookOver(s *state.State, now time.Time, ahead time.Duration) *Outlook {
	return newOutlook(s, now, evenSteps(now, ahead/time.Duration(horizonSteps), horizonSteps))
}

func newOutlook(s *state.State, now time.Time, line timeline) *Outlook {
	st := newFooting(s, now)
	g := st.guessedGrid(line)
	o := &Outlook{now: now, line: g.line, holders: make([]api.PlannedJob, len(g.problem.Holds))}
	for i, job := range s.Running {
		o.holders[i] = api.PlannedJob{Job: job.ID, Running: true}
		if g.splitOf[i] != nil {
			o.holders[i].GPUs = st.Holders[i].Held.GPUs()
		}
	}
	for id, hold := range g.reservations {
		o.holders[hold] = api.PlannedJob{Job: id, Reserved: true}
	}
	for _, c := range st.newQueue(queue{}).inTurn {
		_, reserved := g.reservations[c.ID]
		unplanned := c.Blocked() || c.Slice.MIG != "" || c.EarliestStart.After(line.last())
		if len(o.jobs) < outlookJobs && !s.Pause.Paused && !reserved && !unplanned {
			g.problem.Jobs, o.jobs = append(g.problem.Jobs, g.guessedAsk(c.Job)), append(o.jobs, c.ID)
		}
	}
	g.addWindows(0)
	o.problem, o.nodes = g.finish(), g.nodeNames()
	return o
}

// Plan solves the outlook.
func (o *Outlook) Plan() api.Plan {
	plan := api.Plan{Time: o.now, StepLength: api.Duration(rules.StepLength), Jobs: []api.PlannedJob{}}
	for _, node := range o.problem.Nodes {
		plan.GPUs += node.GPUs - node.Withheld
	}
	for _, at := range o.line {
		plan.Steps = append(plan.Steps, api.PlanStep{Step: rules.Step(at), Time: at})
	}
	for i, hold := range o.problem.Holds[:len(o.holders)] { // the rest are maintenance windows
		o.draw(&plan, o.holders[i], hold.Start, hold.End-hold.Start, hold.Parts)
	}
	for i, at := range planner.Solve(&o.problem, planner.Options{}).Jobs {
		o.draw(&plan, api.PlannedJob{Job: o.jobs[i]}, at.Start, o.problem.Jobs[i].Steps, at.Parts)
	}
	return plan
}

func (o *Outlook) draw(plan *api.Plan, job api.PlannedJob, start, steps int, parts []planner.Part) {
	job.StartStep, job.Steps = plan.Steps[start].Step, min(steps, len(plan.Steps)-start)
	whole := 0.0 // a split GPU has a hold of its own
	for _, part := range parts {
		whole += float64(part.GPUs)
		job.Nodes = append(job.Nodes, o.nodes[part.Node])
	}
	for i := range job.Steps {
		plan.Steps[start+i].GPUs += whole
	}
	job.GPUs += whole
	if job.Job == 0 || len(parts) == 0 {
		return
	}
	if plan.Jobs = append(plan.Jobs, job); !job.Running {
		plan.Steps[start].Starts = append(plan.Steps[start].Starts, job.Job)
	}
}

// Prospect is where and when a waiting job would run.
type Prospect struct {
	Job      api.JobID
	Reserved bool
	From, To time.Time
	Parts    []event.Part
}

// Prospects solves the outlook.
func (o *Outlook) Prospects() (prospects []Prospect) {
	add := func(p Prospect, start, end int, parts []planner.Part) {
		p.From, p.To = o.line[start], o.line[0].Add(time.Duration(min(end, len(o.line)))*o.line[1].Sub(o.line[0]))
		for _, part := range parts {
			p.Parts = append(p.Parts, event.Part{Node: o.nodes[part.Node], GPUs: part.GPUs})
		}
		prospects = append(prospects, p)
	}
	for i, holder := range o.holders {
		if hold := o.problem.Holds[i]; holder.Reserved {
			add(Prospect{Job: holder.Job, Reserved: true}, hold.Start, hold.End, hold.Parts)
		}
	}
	for i, at := range planner.Solve(&o.problem, planner.Options{}).Jobs {
		if len(at.Parts) > 0 {
			add(Prospect{Job: o.jobs[i]}, at.Start, at.Start+o.problem.Jobs[i].Steps, at.Parts)
		}
	}
	return prospects
}
